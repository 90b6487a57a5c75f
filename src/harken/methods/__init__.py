"""The ways to learn labels. None imports another."""
