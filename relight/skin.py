"""The skin-tone groups by which calibration, parity and evaluation report."""

from typing import Literal, get_args

SkinTone = Literal["light", "medium", "dark"]
SKIN_TONES: tuple[SkinTone, ...] = get_args(SkinTone)
