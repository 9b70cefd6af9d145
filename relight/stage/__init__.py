"""The synthetic light stage: made-up people, rendered one light at a time.

Lengths are centimetres. Axes are x to the image's right, y up and z toward the camera.
"""
