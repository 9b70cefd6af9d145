"""A local page on which to drag lights around a photo."""
