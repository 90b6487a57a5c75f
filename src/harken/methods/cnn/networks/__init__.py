"""The networks, in PyTorch. Each maps (batch, channels, frames, bands) to (batch, classes)."""
