"""A local page to record takes, train on them and try the model."""
