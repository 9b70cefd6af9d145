"""Readers for MakeHuman's meshes, shape targets and fitted proxies (clothes, hair, teeth)."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relight.stage.geometry import vector

CENTIMETRES_PER_UNIT = 10.0


class QuadMesh(NamedTuple):
    vertices: np.ndarray  # (V, 3)
    quads: np.ndarray  # (Q, 4); a triangle repeats its last corner
    uv: np.ndarray  # (Q, 4, 2), with v pointing down the texture
    groups: np.ndarray  # (Q,) names


def _rows(path: Path) -> list[list[str]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = (line.split() for line in content.decode().splitlines())
    return [row for row in rows if row and not row[0].startswith("#")]


def read_mesh(path: Path) -> QuadMesh:
    # Mesh libraries triangulate and reorder, but targets and proxies index the file's own order.
    vertices, uv, corners, groups, group = [], [], [], [], ""
    for kind, *values in _rows(path):
        if kind == "v":
            vertices.append(values[:3])
        elif kind == "vt":
            uv.append(values[:2])
        elif kind == "g":
            group = values[0]
        elif kind == "f":
            corners.append([corner.split("/")[:2] for corner in [*values, values[-1]][:4]])
            groups.append(group)
    indices = np.array(corners, np.int32) - 1
    flipped_uv = np.array(uv, np.float32) * vector(1, -1) + vector(0, 1)
    return QuadMesh(
        np.array(vertices, np.float32) * CENTIMETRES_PER_UNIT,
        indices[..., 0],
        flipped_uv[indices[..., 1]],
        np.array(groups),
    )


def read_target(path: Path, vertex_count: int) -> np.ndarray:
    """(V, 3) offsets of the base mesh."""
    rows = np.array([row for row in _rows(path) if row[0].isdigit()], np.float32).reshape(-1, 4)
    offsets = np.zeros((vertex_count, 3), np.float32)
    offsets[rows[:, 0].astype(int)] = rows[:, 1:] * CENTIMETRES_PER_UNIT
    return offsets


def read_proxy(folder: Path) -> dict[str, np.ndarray]:
    """A mesh whose every vertex is a weighted sum of three body vertices, plus an offset."""
    bindings, hidden, section = [], list[int](), ""
    for row in _rows(folder / f"{folder.name}.mhclo"):
        if row[0] in ("verts", "delete_verts"):
            section = row[0]
        elif row[0].isdigit() and section == "verts":
            bindings.append(row[:9] if len(row) > 1 else [*row * 3, "1", *["0"] * 5])
        elif row[0].isdigit() and section == "delete_verts":
            for at, word in enumerate(row):
                hidden += range(int(row[at - 1]), int(row[at + 1])) if word == "-" else [int(word)]
    table = np.array(bindings, np.float32)
    mesh = read_mesh(folder / f"{folder.name}.obj")
    return {
        "anchors": table[:, :3].astype(np.int32),
        "weights": table[:, 3:6],
        "offsets": table[:, 6:] * CENTIMETRES_PER_UNIT,
        "quads": mesh.quads,
        "uv": mesh.uv,
        "hidden": np.array(hidden, np.int32),
    }
