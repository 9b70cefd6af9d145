"""Diffuse light that reaches the visible points from the rest of the person, hidden sides too."""

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from relight.stage.geometry import dot, unit
from relight.stage.visibility import VisiblePoints

_MAX_CELLS = 160
_TILE = 4  # Cells along a side that share out one even set of directions.
_RAYS = 16  # From each cell and each patch.
_PATCH_SIDE = 0.6  # Centimetres.
_CLEARANCE = 0.05
_BOUNCES = 3


def _even_directions(count: int) -> np.ndarray:
    """(count, 3), along a spiral over the sphere."""
    order = np.arange(count, dtype=np.float32) + 0.5
    height, around = 1 - 2 * order / count, 2.39996 * order
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(around), height, radius * np.sin(around)], 1)


class _Hits:
    """Where (N, rays, 3) directions from N origins land on the person."""

    def __init__(self, points: VisiblePoints, origins: np.ndarray, directions: np.ndarray) -> None:
        self._origins = len(origins)
        origins, directions = origins.repeat(_RAYS, 0), unit(directions.reshape(-1, 3))
        hits = points.scene.run(origins, directions, output=1)
        self._rays = rays = np.flatnonzero(hits["primID"] >= 0)
        self.owners = hits["geomID"][rays]
        self.positions = origins[rays] + directions[rays] * hits["tfar"][rays, None]
        self.normals = unit(hits["Ng"][rays])
        self.normals[dot(self.normals, directions[rays]) > 0] *= -1
        # A patch is whatever faces one way within one small cube.
        cube = np.floor(self.positions / _PATCH_SIDE).astype(int) + 512
        facing = np.rint(1.2 * self.normals).astype(int) + 1
        self.patches = np.ravel_multi_index((*cube.T, *facing.T), (1024,) * 3 + (3,) * 3, "clip")

    def shares(self, patches: np.ndarray) -> sparse.csr_array:
        """(N, P): the share of each origin's rays that meet each of these sorted patches."""
        known = np.isin(self.patches, patches)
        pairs = self._rays[known] // _RAYS, np.searchsorted(patches, self.patches[known])
        shares = np.full(known.sum(), 1 / _RAYS, np.float32)
        return sparse.csr_array((shares, pairs), (self._origins, len(patches)))


class _Cells:
    """A coarse grid over the picture. One visible point stands for each cell that has any."""

    def __init__(self, points: VisiblePoints, rng: np.random.Generator) -> None:
        self._grid, self._side = points.grid, min(_MAX_CELLS, points.grid // 2)
        rows, columns = np.array(np.divmod(points.samples, points.grid)) * self._side // points.grid
        order = rng.permutation(len(rows))
        self.points = order[np.unique((rows * self._side + columns)[order], return_index=True)[1]]
        self.rows, self.columns = rows[self.points], columns[self.points]
        self._smoothing = self._filter(points.positions[self.points], points.normals[self.points])
        self._cover = self._enlarged(np.ones((len(self.points), 3), np.float32)) + 1e-6

    def picture(self, values: np.ndarray) -> np.ndarray:
        return self._enlarged(self._smoothing @ values) / self._cover

    def _filter(self, positions: np.ndarray, normals: np.ndarray) -> sparse.csr_array:
        """Averages over the tiles around each cell, but not across a silhouette or a fold."""
        count = len(positions)
        index = np.full((self._side + _TILE,) * 2, -1)  # The margin also takes negative indices.
        index[self.rows, self.columns] = np.arange(count)
        down, across = np.mgrid[1 - _TILE : _TILE, 1 - _TILE : _TILE].reshape(2, -1)
        near = index[self.rows[:, None] + down, self.columns[:, None] + across]
        turned = 1 - dot(normals[:, None], normals[near])
        off_plane = dot(normals[:, None], positions[near] - positions[:, None]) / _PATCH_SIDE
        weights = (_TILE - abs(down)) * (_TILE - abs(across)) * np.exp(-4 * turned - off_plane**2)
        weights = (weights * (near >= 0)).astype(np.float32)
        weights /= weights.sum(1, keepdims=True) + 1e-9
        starts = np.arange(count + 1) * len(down)
        return sparse.csr_array((weights.ravel(), near.ravel().clip(0), starts), (count, count))

    def _enlarged(self, values: np.ndarray) -> np.ndarray:
        coarse = np.zeros((self._side, self._side, 3), np.float32)
        coarse[self.rows, self.columns] = values
        return cv2.resize(coarse, (self._grid,) * 2)


class Bounce:
    """Which patch lights which is traced once, so a light costs one shadow ray for each patch."""

    def __init__(self, points: VisiblePoints, rng: np.random.Generator) -> None:
        self._scene, self._cells = points.scene, (cells := _Cells(points, rng))
        tile = _even_directions(_RAYS * _TILE**2).reshape(_RAYS, _TILE, _TILE, 3)
        scatter = tile[:, cells.rows % _TILE, cells.columns % _TILE].swapaxes(0, 1)
        visible = cells.points
        seen = _Hits(points, points.ray_origins[visible], points.normals[visible, None] + scatter)
        patches, first = np.unique(seen.patches, return_index=True)
        self._to_cells, self._normals = seen.shares(patches), seen.normals[first]
        self._positions = seen.positions[first] + _CLEARANCE * self._normals

        scatter = unit(rng.standard_normal((len(patches), _RAYS, 3), np.float32))
        onward = _Hits(points, self._positions, self._normals[:, None] + scatter)
        self._to_patches = onward.shares(patches)

        # Only what the camera sees is painted, so a patch borrows from its own surface's nearest.
        painted = KDTree(np.c_[points.positions[visible], 100 * points.owners[visible]])
        _, nearest = painted.query(np.c_[self._positions, 100 * seen.owners[first]], eps=1)
        self._albedo = points.albedo[visible[nearest]]

    def incoming(self, lamp: np.ndarray) -> np.ndarray:
        """A picture of the bounced light, from (N, 3) points that give the face unit irradiance."""
        rays = np.resize(lamp, self._positions.shape) - self._positions
        falloff, rays = np.square(lamp.mean(0)).sum() / dot(rays, rays), unit(rays)
        lit = np.maximum(dot(self._normals, rays), 0) * falloff
        cast = np.flatnonzero(lit)
        lit[cast[self._scene.run(self._positions[cast], rays[cast], query="OCCLUDED") >= 0]] = 0
        leaving = direct = self._albedo * lit[:, None]
        for _ in range(_BOUNCES - 1):
            leaving = direct + self._albedo * (self._to_patches @ leaving)
        return self._cells.picture(self._to_cells @ leaving)
