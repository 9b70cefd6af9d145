"""Time bundles, other models and the photo pipeline, on this machine or on a phone."""
