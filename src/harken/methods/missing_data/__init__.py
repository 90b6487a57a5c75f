"""Whole-word GMM-HMMs that do not trust the parts of a spectrogram that noise has covered."""
