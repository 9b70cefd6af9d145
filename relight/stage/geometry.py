"""Small mesh and vector helpers."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


def vector(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", first, second)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]


def along_surface(vectors: np.ndarray, normals: np.ndarray) -> np.ndarray:
    return vectors - normals * dot(vectors, normals)[..., None]


def ramp(values: np.ndarray, zero_at: float | np.ndarray, one_at: float | np.ndarray) -> np.ndarray:
    """A smooth step, rising or falling."""
    t = np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
    return t * t * (3 - 2 * t)


def blend(under: ArrayLike, over: ArrayLike, amount: np.ndarray) -> np.ndarray:
    """Mix two (..., 3) colours by an (N,) amount."""
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return under + (over - under) * amount[..., None].astype(np.float32)


def vertex_normals(vertices: np.ndarray, quads: np.ndarray) -> np.ndarray:
    corners = vertices[quads]
    faces = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    return unit(_averaging(quads, len(vertices)).T @ faces)


def grid_quads(rows: int, columns: int, copies: int = 1) -> np.ndarray:
    """The quads of `copies` separate grids of vertices, each stored row by row."""
    index = np.arange(copies * rows * columns, dtype=np.int32).reshape(copies, rows, columns)
    corners = [index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:]]
    return np.stack(corners, -1).reshape(-1, 4)


def _averaging(groups: np.ndarray, count: int) -> sparse.csr_array:
    """The matrix that averages the vertices of each row of `groups`."""
    width = groups.shape[1]
    weights = np.full(groups.size, 1 / width, np.float32)
    starts = np.arange(0, groups.size + 1, width)
    return sparse.csr_array((weights, groups.ravel(), starts), (len(groups), count))


def _mean_of_members(averaging: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """For each column of `averaging`, the mean value of the rows that use it."""
    return (averaging.T @ values) / np.maximum(averaging.sum(0), 1e-9)[:, None]


def subdivide(
    points: np.ndarray, quads: np.ndarray, uv: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One Catmull-Clark step. `points` may carry any further per-vertex values."""
    count = len(points)
    sides = np.sort(np.stack([quads, np.roll(quads, -1, 1)], -1), -1).astype(np.int64)
    keys, edge_of_side, uses = np.unique(
        (sides[..., 0] * count + sides[..., 1]).ravel(), return_inverse=True, return_counts=True
    )
    edges = np.stack(np.divmod(keys, count), 1)
    edge_of_side = edge_of_side.reshape(-1, 4)
    by_face, by_edge = _averaging(quads, count), _averaging(edges, count)
    centres, middles = by_face @ points, by_edge @ points

    beside = _mean_of_members(_averaging(edge_of_side, len(edges)), centres)
    edge_points = np.where((uses == 2)[:, None], (middles + beside) / 2, middles)
    valence = np.maximum(np.bincount(edges.ravel(), minlength=count), 1)[:, None]
    around = _mean_of_members(by_face, centres) + 2 * _mean_of_members(by_edge, middles)
    moved = (around + (valence - 3) * points) / valence
    border = edges[uses != 2].ravel()
    moved[border] = points[border]

    edge_index = edge_of_side + count
    centre_index = np.repeat(np.arange(len(quads))[:, None] + count + len(edges), 4, 1)
    new_quads = np.stack([quads, edge_index, centre_index, np.roll(edge_index, 1, 1)], -1)
    uv_middles = (uv + np.roll(uv, -1, 1)) / 2
    uv_centres = np.repeat(uv.mean(1, keepdims=True), 4, 1)
    new_uv = np.stack([uv, uv_middles, uv_centres, np.roll(uv_middles, 1, 1)], 2)
    new_points = np.concatenate([moved, edge_points, centres]).astype(np.float32)
    return new_points, new_quads.reshape(-1, 4), new_uv.reshape(-1, 4, 2)
