"""The numbers that training, the exported graphs and every client agree on (docs/contract.md)."""

GAMMA = 2.2
"""Pixels and maps are in linear ** (1 / GAMMA). A pure power keeps exposure a plain multiplier."""

LUMA = (0.299, 0.587, 0.114)

OPPONENTS = (LUMA, (3, 0, -3), (-4, 8, -4))
"""From RGB to what the estimator reads. Light's colour is too faint in RGB for it to learn."""

CROP_PER_FACE = 2.3
"""Side of the square crop, in sides of the detector's face box. The two share a centre."""

SIZE_MULTIPLE = 32
"""The networks halve their input five times."""

MAP_STRIDE = 2
"""The gain and offset maps have half the crop's resolution."""

RIG_RADIUS_METRES = 1.5

TRAINED_DISTANCE = (0.5, 1.75)
"""In rig radii. Beyond either end the shadows keep the shape they have there."""

TRAINED_OFF_AXIS_DEGREES = 135.0
"""The furthest that a training light stands from the camera's axis."""

ENVIRONMENT_SHAPE = (32, 64)
"""Rows and columns of a latitude-longitude map. Its middle is behind the subject."""

ENVIRONMENT_FLOOR = 0.05
"""The estimator gives log(radiance + ENVIRONMENT_FLOOR)."""
