"""Scores from plain lists."""
