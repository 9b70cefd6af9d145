"""Shows an environment as a film crew would record it: on a mirror, a glossy and a matte ball."""

import cv2
import numpy as np

from relight.contract import ENVIRONMENT_SHAPE, GAMMA
from relight.estimation import sphere

_SHADED = 32  # Pixels across a ball whose shading is computed. It is smooth, so it enlarges well.
_GREY = 0.4


def _mirror(radiance: np.ndarray, size: int) -> np.ndarray:
    normals = sphere.ball_normals(size, whole_square=True)
    x, y, z = sphere.reflections(normals).T.reshape(3, size, size)
    rows, columns = ENVIRONMENT_SHAPE
    across = (np.arctan2(x, -y) / (2 * np.pi) + 0.5) * columns - 0.5
    down = (np.arccos(z.clip(-1, 1)) / np.pi * rows - 0.5).clip(0, rows - 1)
    return cv2.remap(radiance, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def picture(radiance: np.ndarray, size: int = 192) -> np.ndarray:
    """(size, 3 * size, 3) uint8 sRGB, with highlights rolled off."""
    normals = sphere.ball_normals(_SHADED, whole_square=True)
    matte, shine = (
        cv2.resize((transport @ radiance.reshape(-1, 3)).reshape(_SHADED, _SHADED, 3), (size, size))
        for transport in (sphere.matte_lobes(normals), sphere.glossy_lobes(normals))
    )
    linear = _GREY * np.hstack([_mirror(radiance, size), 0.3 * matte + 0.4 * shine, matte])
    shown = (1 - np.exp(-linear)) ** (1 / GAMMA)
    from_centre = np.hypot(*(np.indices((size, size)) + 0.5 - size / 2))
    cover = np.tile((size / 2 - 0.5 - from_centre).clip(0, 1), 3)[..., None]
    return (shown * cover * 255).round().astype(np.uint8)
