"""How far an estimated environment is from the true one. Lower is better."""

import numpy as np

from relight.contract import GAMMA
from relight.estimation import sphere

_BALL = 24


def _errors(ours: np.ndarray, truth: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """RMSE over (N, 3), as it is and after the best single scale."""
    weight = weight[:, None] / (3 * weight.sum())
    scale = (ours * truth * weight).sum() / (ours * ours * weight).sum()
    plain, scaled = (float(((k * ours - truth) ** 2 * weight).sum() ** 0.5) for k in (1, scale))
    return plain, scaled


def measure_light(ours: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Both are an `Environment`'s radiance. Angles are degrees."""
    texels = [one.reshape(-1, 3) for one in (ours, truth)]
    # In linear values, the map's and the glossy ball's errors would be the sun's alone.
    views = {
        "map": [one ** (1 / GAMMA) for one in texels],
        "specular": [(sphere.glossy_transport(_BALL) @ one) ** (1 / GAMMA) for one in texels],
        "diffuse": [sphere.matte_transport(_BALL) @ one for one in texels],
    }
    figures = {}
    for name, (estimated, true) in views.items():
        weight = sphere.AREAS if name == "map" else np.ones(len(true))
        figures[f"{name}_rmse"], figures[f"{name}_si_rmse"] = _errors(estimated, true, weight)
    keys = [sphere.key_light(one)[0] for one in (ours, truth)]
    return figures | {
        "colour_degrees": sphere.degrees_between(*(sphere.SEEN @ one for one in texels)),
        "key_degrees": sphere.degrees_between(*keys),
    }
