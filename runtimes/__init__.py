"""Load a bundle and run its graphs, without torch."""
