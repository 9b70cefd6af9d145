"""MakeHuman's hair and lashes: textured cards, cut into opaque pieces so rays need no alpha."""

import numpy as np

from relight.stage.body import Body
from relight.stage.geometry import grid_quads, vertex_normals
from relight.stage.surface import Paint, Surface
from relight.stage.textures import sample, to_linear

_PIECES = 120_000
_MAX_CUTS = 12


def card_surface(body: Body, proxy: str, colour: np.ndarray, rng: np.random.Generator) -> Surface:
    library = body.library
    vertices, quads = body.fit(proxy), library[f"{proxy}/quads"]
    texture = library.picture(f"{proxy}/texture")
    normals = vertex_normals(vertices, quads)
    corners = np.concatenate([vertices[quads], normals[quads], library[f"{proxy}/uv"]], 2)

    knots = min(_MAX_CUTS, round((_PIECES / len(quads)) ** 0.5)) + 1
    s, t = np.indices((knots, knots), np.float32).reshape(2, -1) / (knots - 1)
    weights = np.stack([(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t], 1)
    points = (weights @ corners).reshape(-1, 8)
    pieces = grid_quads(knots, knots, len(quads))
    opacity = sample(texture, points[pieces, 6:].mean(1))[:, 3] / 255
    pieces = pieces[opacity > rng.uniform(0.25, 0.75, len(pieces))]

    def paint(uv: np.ndarray) -> Paint:
        shade = to_linear(sample(texture, uv)[:, :3]).mean(1, keepdims=True) + 1e-3
        albedo = np.minimum(colour * (shade / shade.mean()) ** 0.7, 0.8)
        return Paint(albedo, rng.uniform(0.4, 0.6), rng.uniform(0.004, 0.02))

    return Surface(points[:, :3], points[:, 3:6], pieces, points[:, 6:], paint, fibrous=True)
