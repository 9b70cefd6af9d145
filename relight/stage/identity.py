"""Carries ICT-FaceKit's scanned face shapes over to the MakeHuman mesh."""

from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from relight.stage.geometry import length, ramp
from relight.stage.library import Library
from relight.stage.stored import reading

MODES = 60
_SKIN_VERTICES = 11248
_EYEBALLS = {"l-eye": slice(21451, 22221), "r-eye": slice(23021, 23791)}

# Where points of the 68-landmark convention lie on the resting MakeHuman head.
_LANDMARKS = {
    0: (-7.2, 0.0, -5.2),
    16: (7.2, 0.0, -5.2),
    8: (0.0, -10.8, 1.9),
    27: (0.0, 0.3, 2.6),
    30: (0.0, -3.5, 4.3),
    33: (0.0, -4.7, 3.1),
    36: (-4.5, 0.0, 0.6),
    39: (-1.7, -0.1, 1.1),
    42: (1.7, -0.1, 1.1),
    45: (4.5, 0.0, 0.6),
    48: (-2.45, -6.75, 1.9),
    51: (0.0, -6.0, 3.5),
    54: (2.45, -6.75, 1.9),
    57: (0.0, -7.8, 3.1),
}


def _skull_extremes(points: np.ndarray, eye_height: float) -> np.ndarray:
    skull = points[points[:, 1] > eye_height + 2]
    ends = [skull[:, 0].argmin(), skull[:, 0].argmax(), skull[:, 1].argmax(), skull[:, 2].argmin()]
    return skull[ends]


def transfer_scanned_shapes(folder: Path, library: Library) -> dict[str, np.ndarray]:
    """Identity modes and a smile, as offsets of every MakeHuman vertex."""
    path = folder / "ict_facekit.npz"
    with reading(path, "copy of ICT-FaceKit"), np.load(path) as kit:
        neutral, landmarks = kit["neutral"], kit["neutral"][kit["landmarks68"]]
        smile = kit["expression"][np.char.startswith(kit["expression_names"], "mouthSmile")].sum(0)
        shapes = {f"identities/{n:02}": mode for n, mode in enumerate(kit["identity"][:MODES])}
    shapes["expressions/scannedSmile"] = smile

    rest, skin = library["rest"], neutral[:_SKIN_VERTICES]
    body = rest[np.unique(library["base/body/quads"])]
    to_scan = RBFInterpolator(
        np.vstack([list(_LANDMARKS.values()), _skull_extremes(body, 0)]),
        np.vstack([landmarks[list(_LANDMARKS)], _skull_extremes(skin, landmarks[27, 1])]),
        kernel="linear",
        degree=1,
    )
    head = np.flatnonzero(rest[:, 1] > -18)
    distances, neighbours = KDTree(skin).query(to_scan(rest[head]), 12)
    nearest = distances[:, :1]
    weights = np.exp(-0.5 * (distances**2 - nearest**2) / (0.25 + 0.5 * nearest) ** 2)
    weights *= ramp(rest[head, 1:2], -18, -12) / weights.sum(1, keepdims=True)

    transferred = {}
    for name, shape in shapes.items():
        offsets = np.zeros_like(rest)
        offsets[head] = np.einsum("vn,vnd->vd", weights, shape[neighbours])
        for eye, scanned_eye in _EYEBALLS.items():  # Lids follow the rigid eyeball.
            centre = rest[library[f"base/{eye}/quads"]].mean((0, 1))
            rigid = ramp(length(rest - centre), 2.7, 1.6)[:, None]
            offsets += rigid * (shape[scanned_eye].astype(np.float32).mean(0) - offsets)
        transferred[name] = offsets.astype(np.float16)
    return transferred
