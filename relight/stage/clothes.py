"""Clothes, and the fabrics that they and hats are made of."""

from dataclasses import replace

import numpy as np

from relight.stage.body import BUST_BOTTOM, Body
from relight.stage.geometry import blend, ramp, vector, vertex_normals
from relight.stage.surface import Paint, Painter, Surface, smooth_surface
from relight.stage.textures import noise, random_colour


def fabric(rng: np.random.Generator) -> Painter:
    """Plain, striped, checked or printed, and sometimes open over a shirt and tie."""

    def paint(attributes: np.ndarray) -> Paint:
        points = attributes[:, :3]
        x, y, z = points.T
        period, duty, angle = (
            np.exp(rng.uniform(-1, 1.6)),
            rng.uniform(-0.5, 0.9),
            rng.uniform(0, 3),
        )
        stripes, crossing = (
            ramp(
                np.sin((x * np.cos(a) + y * np.sin(a)) * 2 * np.pi / period), duty - 0.2, duty + 0.2
            )
            for a in (angle, angle + np.pi / 2)
        )
        printed = ramp(noise(rng, points, period), duty, duty + 0.2)
        patterns = [x * 0, stripes, (stripes + crossing) / 2, printed]
        pattern = patterns[rng.choice(4, p=[0.55, 0.15, 0.12, 0.18])]
        albedo = blend(random_colour(rng), random_colour(rng), pattern)
        if rng.random() < 0.4:
            opening = (y + rng.uniform(26, 40)) * rng.uniform(0.25, 0.4) - abs(x)
            chest = (z > -11) & (y < -8)
            shirt = vector(0.8, 0.8, 0.82) if rng.random() < 0.6 else random_colour(rng)
            albedo = blend(albedo, shirt, ramp(opening, 0, 0.1) * chest)
            tie = ramp(abs(x), 1.6, 1.5) * chest * (rng.random() < 0.5)
            albedo = blend(albedo, blend(random_colour(rng), random_colour(rng), stripes), tie)
        weave = np.exp(rng.uniform(0, 0.15) * noise(rng, points, rng.uniform(0.07, 0.3)))
        cell = rng.uniform(1.2, 5, 3)
        folds = np.stack([noise(rng, points, cell) for _ in range(3)], 1) * rng.uniform(0.03, 0.2)
        albedo = np.minimum(albedo * weave[:, None], 0.85)
        return Paint(albedo, rng.uniform(0.6, 0.95), rng.uniform(0.002, 0.015), folds)

    return paint


def in_strapped_top(skin: Surface, rng: np.random.Generator) -> Surface:
    """Paints a tight top on the skin, with wide straps, thin ones or none."""
    cloth, neckline = fabric(rng), rng.uniform(-31, -22)
    strap_at, strap_reach = rng.uniform(8, 12), rng.uniform(-1.5, 2.5)

    def paint(attributes: np.ndarray) -> Paint:
        across, y = abs(attributes[:, 0]), attributes[:, 1]
        strap = np.minimum(strap_reach - abs(across - strap_at), -13 - y)
        cover = ramp(np.maximum(strap, np.minimum(neckline - y, 15 - across)), 0, 0.1)
        bare, worn = skin.paint(attributes), cloth(attributes)
        return Paint(
            blend(bare.albedo, worn.albedo, cover),
            bare.roughness + (worn.roughness - bare.roughness) * cover,
            bare.reflectance + (worn.reflectance - bare.reflectance) * cover,
            bare.bump,
        )

    return replace(skin, paint=paint)


def clothes_surface(body: Body, rng: np.random.Generator) -> tuple[Surface, np.ndarray]:
    """The garment, and the body vertices that it hides."""
    library = body.library
    proxy = library.choose("clothes", rng)
    if proxy and rng.random() < 0.85:
        vertices, hidden = body.fit(proxy), library[f"{proxy}/hidden"]
        quads, uv = library[f"{proxy}/quads"], library[f"{proxy}/uv"]
    else:  # A close-fitting top with a high neck.
        quads, uv = library["base/tights/quads"], library["base/tights/uv"]
        vertices = body.vertices + vertex_normals(body.vertices, quads) * rng.uniform(0.3, 1)
        hidden = np.flatnonzero(library["rest"][:, 1] < -22)
    shown = vertices[quads, 1].max(1) > BUST_BOTTOM
    return smooth_surface(vertices, vertices, quads[shown], uv[shown], fabric(rng)), hidden
