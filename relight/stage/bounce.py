"""One diffuse bounce between the points that the camera sees, on a coarse grid."""

import cv2
import numpy as np
from scipy import sparse

from relight.stage.geometry import unit
from relight.stage.visibility import VisiblePoints

_MAX_CELLS = 128
_RAYS = 16


class Bounce:
    """Which cell lights which is traced once, so each light costs one sparse product."""

    def __init__(self, points: VisiblePoints, rng: np.random.Generator) -> None:
        self.cells = cells = min(_MAX_CELLS, points.grid // 2)
        rows, columns = np.divmod(points.samples, points.grid)
        cell_of_point = rows * cells // points.grid * cells + columns * cells // points.grid
        covered, first, counts = np.unique(cell_of_point, return_index=True, return_counts=True)
        members = np.argsort(cell_of_point, kind="stable")
        starts = np.cumsum(counts) - counts
        picks = starts[:, None] + rng.random((len(covered), _RAYS)) * counts[:, None]
        sources = members[picks.astype(int).ravel()]

        scatter = unit(rng.standard_normal((len(sources), 3), np.float32))
        origins, directions = points.ray_origins[sources], unit(points.normals[sources] + scatter)
        hits = points.scene.run(origins, directions, output=1)
        hit = np.flatnonzero(hits["primID"] >= 0)
        landed = origins[hit] + directions[hit] * hits["tfar"][hit, None]
        column, row = np.clip(points.project(landed) * cells, 0, cells - 1).astype(int).T
        seen_depth = np.full(cells**2, np.inf)
        seen_depth[covered] = points.positions[first, 2]
        seen = abs(seen_depth[row * cells + column] - landed[:, 2]) < 3
        pairs = (cell_of_point[sources[hit[seen]]], (row * cells + column)[seen])
        shares = np.full(seen.sum(), 1 / _RAYS, np.float32)
        self.transfer = sparse.csr_array((shares, pairs), (cells**2, cells**2))

    def incoming(self, outgoing: np.ndarray) -> np.ndarray:
        """From a picture of the light that leaves each point, one of the light that arrives."""
        coarse = cv2.resize(outgoing, (self.cells,) * 2, interpolation=cv2.INTER_AREA)
        arriving = (self.transfer @ coarse.reshape(-1, 3)).reshape(coarse.shape)
        return cv2.resize(cv2.GaussianBlur(arriving, (0, 0), 1.0), outgoing.shape[:2])
