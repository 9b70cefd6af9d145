"""Glasses and hats."""

import numpy as np

from relight.stage.body import Body
from relight.stage.clothes import fabric
from relight.stage.geometry import grid_quads, unit, vector
from relight.stage.hair import HAT_LINE
from relight.stage.surface import Paint, Painter, Surface, plain_surface
from relight.stage.textures import random_colour


def _sheet(rows: np.ndarray, paint: Painter) -> Surface:
    return plain_surface(rows.reshape(-1, 3), grid_quads(*rows.shape[:2]), paint)


def _tube(path: np.ndarray, radius: float, paint: Painter) -> Surface:
    tangents = unit(np.gradient(path, axis=0))
    first = unit(np.cross(tangents, vector(0.3, 0.2, 1)))[:, None]
    second = np.cross(first, tangents[:, None])
    angles = np.linspace(0, 2 * np.pi, 7)[:, None]
    return _sheet(
        path[:, None] + radius * (np.cos(angles) * first + np.sin(angles) * second), paint
    )


def glasses_surfaces(body: Body, rng: np.random.Generator) -> list[Surface]:
    """Frames, with dark lenses now and then. Clear lenses are left out."""
    colour = random_colour(rng) * rng.choice([0.05, 0.7])
    thickness = rng.choice([rng.uniform(0.04, 0.08), rng.uniform(0.1, 0.26)])
    half_width, half_height, roundness = rng.uniform([2.3, 1.3, 0.45], [2.8, 2.3, 1.0])
    x, y, z = body.vertices[np.unique(body.outer_quads)].T
    front = z[(abs(x) < 1) & (abs(y) < 0.8)].max() + 0.45
    temple = abs(x[(abs(y - 1) < 1) & (z > -6)]).max() + 0.25
    shaded = rng.random() < 0.15

    def frame(_: np.ndarray) -> Paint:
        return Paint(colour, 0.3, 0.05)

    angles = np.linspace(0, 2 * np.pi, 41)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    outline = np.sign(circle) * abs(circle) ** roundness * [half_width, half_height]
    outline += [half_width + 0.8, rng.uniform(-0.7, -0.1)]
    rim = np.column_stack([outline, front - 0.022 * outline[:, 0] ** 2])
    hinge = rim[2]
    arm = np.array([hinge, [temple, hinge[1], hinge[2] - 1], [temple + 0.2, 0.6, -8]])
    bridge = np.array([rim[18], [0, rim[18, 1] + 0.2, front + 0.1], rim[18] * [-1, 1, 1]])
    surfaces = [_tube(bridge, thickness, frame)]
    for mirror in (vector(1, 1, 1), vector(-1, 1, 1)):
        surfaces += [_tube(path * mirror, thickness, frame) for path in (rim, arm)]
        if shaded:
            lens = np.linspace(rim.mean(0) + vector(0, 0, 0.2), rim, 3) * mirror
            surfaces.append(_sheet(lens, lambda _: Paint(vector(0.012, 0.01, 0.01), 0.2, 0.04)))
    return surfaces


def hat_surface(body: Body, rng: np.random.Generator) -> Surface:
    """A dome with a peak, a brim or neither."""
    skull = body.vertices[np.unique(body.outer_quads)]
    skull = skull[skull[:, 1] > HAT_LINE - 1]
    low, high = skull.min(0), skull.max(0)
    centre = vector(0, HAT_LINE, (low[2] + high[2]) / 2)
    radii = (high - centre) * 1.05 + vector(0.7, rng.uniform(0, 1.5), 0.7)
    angles = np.linspace(0, 2 * np.pi, 49)
    ring = np.stack([np.sin(angles), np.zeros_like(angles), -np.cos(angles)], 1)
    tilt = np.linspace(0.02, np.pi / 2, 14)[:, None, None]
    dome = (ring * np.sin(tilt) ** 0.8 + vector(0, 1, 0) * np.cos(tilt)) * radii
    reach = [np.full(49, 0.2), 6.5 * np.maximum(ring[:, 2], 0) ** 1.5 + 0.1, np.full(49, 4.5)]
    outward = (ring - vector(0, rng.uniform(0, 0.3), 0)) * reach[rng.integers(3)][:, None]
    rows = np.concatenate([dome, np.linspace(dome[-1], dome[-1] + outward, 4)[1:]])
    rows[..., 1] += 0.15 * (rows[..., 2] - radii[2])  # It sits lower at the back.
    return _sheet(rows + centre, fabric(rng))
