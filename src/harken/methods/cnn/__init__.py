"""Clip-level networks: trained with PyTorch, run with ONNX Runtime."""
