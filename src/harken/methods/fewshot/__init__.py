"""Whole-word HMMs and pooled statistics on a frozen Whisper encoder."""
