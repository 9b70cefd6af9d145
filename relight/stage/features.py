"""Eyes, lashes and teeth."""

import numpy as np

from relight.stage.body import Body
from relight.stage.cards import card_surface
from relight.stage.geometry import blend, grid_quads, length, ramp, unit, vector
from relight.stage.surface import Paint, Surface, smooth_surface
from relight.stage.textures import noise, sample, to_linear

_IRISES = [(0.03, 0.014, 0.008), (0.08, 0.035, 0.014), (0.12, 0.1, 0.04), (0.12, 0.17, 0.22)]


def eye_surfaces(body: Body, rng: np.random.Generator) -> list[Surface]:
    polar, around = np.meshgrid(np.linspace(0, np.pi, 24), np.linspace(0, 2 * np.pi, 32))
    sphere = np.stack(
        [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)], -1
    )
    sphere = sphere.reshape(-1, 3).astype(np.float32)
    gaze = unit(vector(rng.normal(0, 0.13), rng.normal(0.02, 0.05), 1))
    iris = vector(*_IRISES[rng.choice(4, p=[0.35, 0.3, 0.15, 0.2])]) * rng.uniform(0.7, 1.4)
    white = vector(0.62, 0.56, 0.52) * rng.uniform(0.6, 1.1)
    iris_radius, pupil_radius = rng.uniform(0.39, 0.46), rng.uniform(0.11, 0.22)

    def paint(direction: np.ndarray) -> Paint:
        off_axis = length(direction - gaze)
        fibres = np.exp(0.25 * noise(rng, direction, 0.05)) * ramp(
            off_axis, iris_radius + 0.1, 0.25
        )
        sclera = blend(white, white * vector(0.9, 0.6, 0.55), ramp(off_axis, 0.6, 1.2))
        albedo = blend(
            sclera, iris * fibres[:, None], ramp(off_axis, iris_radius + 0.03, iris_radius - 0.03)
        )
        albedo = blend(albedo, (0.004,) * 3, ramp(off_axis, pupil_radius + 0.02, pupil_radius))
        return Paint(albedo, 0.22, 0.025)

    eyes = (body.eye(side) for side in ("l-eye", "r-eye"))
    surfaces = [
        Surface(centre + sphere * radius * 0.97, sphere, grid_quads(32, 24), sphere, paint)
        for centre, radius in eyes
    ]
    if lashes := body.library.choose("eyelashes", rng):
        surfaces.append(card_surface(body, lashes, vector(0.015, 0.012, 0.01), rng))
    return surfaces


def teeth_surface(body: Body, rng: np.random.Generator) -> Surface:
    library = body.library
    enamel = vector(1, rng.uniform(0.88, 0.98), rng.uniform(0.65, 0.9)) * rng.uniform(0.65, 0.9)
    proxy = library.choose("teeth", rng)
    mesh = proxy or "base/teeth"
    # Set back a little, so that they stay behind thin lips.
    vertices = (body.fit(proxy) if proxy else body.vertices) - vector(0, 0, 0.2)

    def paint(attributes: np.ndarray) -> Paint:
        if proxy:
            shade = 1.6 * to_linear(sample(library.picture("regions/teeth"), attributes[:, 3:]))
        else:
            shade = ramp(abs(np.sin(attributes[:, :1] * np.pi / 0.8)), -0.3, 0.3)
        return Paint(np.minimum(shade, 1) * enamel, 0.3, 0.03)

    return smooth_surface(
        vertices, vertices, library[f"{mesh}/quads"], library[f"{mesh}/uv"], paint
    )
