"""Judge a bundle against its checkpoint in PyTorch."""
