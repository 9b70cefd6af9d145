"""Sharpens a rough mask against the photo, so that light stops where the person does."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from relight.pipeline.faces import Face
from relight.pipeline.geometry import Grid, Window
from relight.pipeline.rasters import Filler, luma, ramp, resized, shrunk, tripled

_COLOUR_CELL = 4  # In canvas pixels.
_ALIKE = 0.02  # Below this squared distance between two colours, the rough mask decides.
_LOOSE_HAIR = 0.12  # In face sides.
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SUM = np.ones((1, 3), np.float32)


class Matte(NamedTuple):
    alpha: np.ndarray
    """How much of each pixel the subject covers."""

    share: np.ndarray
    """How much of each pixel's brightness comes from the subject.

    A gain weighted by alpha would also scale the bright wall between dark hairs, and against a
    dark wall it would leave a rim of the old light.
    """


def share_of(alpha: np.ndarray, backlight: np.ndarray) -> np.ndarray:
    """`Matte.share`, given the background's brightness over the subject's."""
    return alpha / (alpha + (1 - alpha) * backlight)


def refine(
    image: np.ndarray, rough: np.ndarray, window: Window, faces: Sequence[Face] = ()
) -> Matte:
    """With `faces`, it also looks between loose hairs, which a video's small canvas cannot show."""
    cells, coverage = shrunk(image, _COLOUR_CELL), shrunk(rough, _COLOUR_CELL)
    inside = cv2.erode(ramp(coverage, 0.8, 0.95), _NEIGHBOURS)
    outside = cv2.erode(ramp(coverage, 0.3, 0.1), _NEIGHBOURS)
    front, back = Filler(inside)(cells), Filler(outside)(cells)

    least = np.maximum(resized(inside, image), ramp(rough, 0.6, 1.0))
    most = np.minimum(1 - resized(outside, image), ramp(rough, 0.1, 0.4))
    alpha = np.maximum(np.minimum(_unmixed(image, rough, front, back), most), least)
    alpha = cv2.GaussianBlur(alpha, (3, 3), 0.6)

    backlight = resized((luma(back) + 0.02) / (luma(front) + 0.02), image)
    share = share_of(alpha, backlight)
    if not faces:
        return Matte(alpha, share)

    reach = max(_LOOSE_HAIR * faces[0].side / window.width * coverage.shape[1], 0.5)
    cell_grid = Grid(window, coverage.shape[1], coverage.shape[0])
    crowns = [
        Face(face.x, face.y - 0.65 * face.side, 0.75 * face.side) for face in faces
    ]  # If bald.
    skin = np.max([part.disc(cell_grid, 0.55, 0.7) for part in (*faces, *crowns)], 0)
    depth = cv2.GaussianBlur(coverage, (0, 0), reach)
    sunlit = _sunlit(cells, coverage, skin, reach)
    return Matte(alpha, share * (1 - _shining_through(image, cells, back, depth, skin, sunlit)))


def _squared(colours: np.ndarray) -> np.ndarray:
    return cv2.transform(colours * colours, _SUM)


def _unmixed(
    image: np.ndarray, rough: np.ndarray, front: np.ndarray, back: np.ndarray
) -> np.ndarray:
    """Reads each pixel as a mix of the nearest subject colour and background colour."""
    scale = 1 / (_squared(front - back) + _ALIKE)
    slope = (front - back) * tripled(scale)
    alpha = cv2.transform(resized(slope, image) * image, _SUM)
    alpha -= resized(cv2.transform(slope * back, _SUM), image)
    alpha += resized(_ALIKE * scale, image) * ramp(rough, 0.2, 0.8)
    return ramp(alpha, 0.05, 0.9)


def _sunlit(cells: np.ndarray, coverage: np.ndarray, skin: np.ndarray, reach: float) -> np.ndarray:
    """Around hair that glows with a light from behind: near the edge, with only red burnt out."""
    red, _, blue = cv2.split(cells)
    glow = ramp(red, 0.9, 0.98) * ramp(blue, 0.65, 0.5) * ramp(luma(cells), 0.55, 0.65)
    glow *= ramp(coverage, 0.8, 1) * (1 - skin)
    if not glow.any():
        return glow
    glow, depth = (cv2.GaussianBlur(one, (0, 0), 2.5 * reach) for one in (glow, coverage))
    return ramp(glow, 0.01, 0.05) * ramp(depth, 1, 0.97) * (1 - skin)


def _shining_through(
    image: np.ndarray,
    cells: np.ndarray,
    back: np.ndarray,
    depth: np.ndarray,
    skin: np.ndarray,
    sunlit: np.ndarray,
) -> np.ndarray:
    """The rough mask takes in the wall behind loose hair, and hair that the sun has burnt out.

    Dimming either leaves a flat grey patch. Both lie near the edge, beside darker hair.
    """
    core = Filler(ramp(depth, 0.9, 0.99) + 1e-6)(cells)
    suspect = (1 - ramp(depth, 0.85, 1.0) ** 2) * (1 - skin) * ramp(luma(core), 0.65, 0.5)
    scale = 1 / (_squared(core - back) + _ALIKE)
    distance = _squared(image - resized(back, image)) * resized(scale, image)
    like_wall = ramp(distance + resized(4 * _ALIKE * scale, image), 0.6, 0.1)
    burnt = resized(np.maximum(suspect, sunlit), image) * ramp(luma(image), 0.65, 1.0)
    return np.maximum(like_wall * resized(suspect, image), burnt)
