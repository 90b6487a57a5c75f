"""Measure a model on recordings whose labels or transcripts are known."""
