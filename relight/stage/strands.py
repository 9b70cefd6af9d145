"""Hair as geometry: guides grown over the body, each thickened into a lock of thin ribbons."""

from dataclasses import dataclass

import numpy as np

from relight.stage.body import Body
from relight.stage.geometry import along_surface, grid_quads, ramp, unit, vector
from relight.stage.surface import Paint, Surface

_DOWN = vector(0, -1, 0)


@dataclass(frozen=True)
class Cut:
    length: float
    segments: int
    lift: float = 0.2  # 0 lies flat, 1 stands up.
    droop: float = 0.0  # How much gravity turns it per centimetre.
    volume: float = 0.3  # How far the outer layer stands off the scalp.
    curl_radius: float = 0.0
    curl_period: float = 6.0
    frizz: float = 0.03
    lock_radius: float = 0.8
    strands_per_lock: int = 22
    width: float = 0.075
    brow_line: float | None = None  # Hair that would hang over the face stops here.


def _grow_guides(
    cut: Cut, body: Body, roots: np.ndarray, comb: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points and outward normals, each (guides, segments + 1, 3)."""
    count = len(roots)
    step = cut.length / cut.segments * rng.uniform(0.75, 1.1, (count, 1))
    layer = cut.volume * rng.uniform(0.3, 1, count) * (0.4 + ramp(roots[:, 1], -4, 10))
    point, (_, normal) = roots, body.height_above(roots)
    heading = unit((1 - cut.lift) * unit(along_surface(comb, normal)) + cut.lift * normal)
    points, normals = [point], [normal]
    for segment in range(1, cut.segments + 1):
        heading = unit(heading + cut.droop * step * _DOWN)
        ahead = point + step * heading
        height, normal = body.height_above(ahead)
        clearance = 0.1 + layer * ramp(segment * step[:, 0], -1, 4) + ramp(ahead[:, 1], -10, -16)
        ahead = ahead + normal * np.maximum(clearance - height, 0)[:, None]
        if cut.brow_line is not None:
            over_face = (abs(ahead[:, 0]) < 5.6) & (ahead[:, 2] > -4) & (ahead[:, 1] > -13)
            stopped = over_face & (ahead[:, 1] < cut.brow_line)
            step[stopped], ahead[stopped] = 0, point[stopped]
        heading = unit(ahead - point + 1e-3 * heading)
        point = ahead
        points.append(point)
        normals.append(normal)
    return np.stack(points, 1).astype(np.float32), np.stack(normals, 1).astype(np.float32)


def grow(
    cut: Cut,
    body: Body,
    roots: np.ndarray,
    comb: np.ndarray,
    colour: np.ndarray,
    rng: np.random.Generator,
) -> Surface:
    guides, outward = _grow_guides(cut, body, roots, comb, rng)
    locks, strands, knots = len(guides), cut.strands_per_lock, cut.segments + 1
    sideways = unit(np.cross(np.gradient(guides, axis=1) + 1e-4 * _DOWN, outward))
    guides, outward, sideways = guides[:, None], outward[:, None], sideways[:, None]
    t = np.linspace(0, 1, knots, dtype=np.float32)[:, None]

    def normal(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32)

    turns = cut.length / cut.curl_period * t * (1 + 0.12 * normal(locks, 1, 1, 1))
    phase = 2 * np.pi * turns + rng.uniform(0.7, 3) * normal(locks, 1, 1, 1)
    curl = cut.curl_radius * ramp(t, 0, 0.3)
    spread = cut.lock_radius * (1 - rng.uniform(0, 0.7) * t) * 0.55
    across = spread * normal(locks, strands, 1, 1) + curl * np.cos(phase)
    above = 0.25 * spread * abs(normal(locks, strands, 1, 1)) + curl * (0.6 + 0.6 * np.sin(phase))
    stray = cut.frizz * np.where(normal(locks, strands, 1, 1) > 2.2, np.float32(4), np.float32(1))
    wander = stray * np.cumsum(normal(locks, strands, knots, 3), 2)
    centres = guides + across * sideways + above * outward + wander

    tangents = unit(np.gradient(centres, axis=2))
    lock_tilt, strand_tilt = 0.15 * normal(locks, 1, 1, 3), 0.3 * normal(locks, strands, 1, 3)
    facing = unit(along_surface(outward + lock_tilt + strand_tilt, tangents))
    # Ribbons twist more than their shading does, so that hair is as dense from every side.
    twisted = facing + 0.5 * normal(locks, strands, 1, 3)
    half_width = unit(np.cross(tangents, twisted)) * (cut.width / 2 * (1.15 - 0.7 * t**3))
    vertices = np.stack([centres - half_width, centres + half_width], 3)

    streaks = rng.uniform(0.05, 0.3) * normal(locks, 1, 1, 1) + 0.25 * normal(locks, strands, 1, 1)
    shade = np.exp(streaks + rng.uniform(-0.1, 0.6) * (t - 0.5))
    roughness, reflectance = rng.uniform(0.3, 0.55), rng.uniform(0.003, 0.022)
    return Surface(
        vertices=vertices.reshape(-1, 3),
        normals=np.repeat(unit(facing + outward).reshape(-1, 3), 2, 0),
        quads=grid_quads(knots, 2, locks * strands),
        attributes=np.repeat(shade.reshape(-1, 1), 2, 0),
        paint=lambda shades: Paint(np.minimum(shades * colour, 0.8), roughness, reflectance),
        fibrous=True,
    )
