"""The relighting networks in PyTorch, and their checkpoints."""
