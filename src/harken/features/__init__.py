"""Spectral features of samples."""
