"""Who a person is. The traits that fairness depends on are spread evenly, not drawn at random."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from relight.stage.geometry import vector

HairStyle = Literal["bald", "cropped", "short", "long", "wavy", "curly", "afro", "cards"]

_HAIR_ODDS: dict[HairStyle, tuple[float, float]] = {  # For women, for men.
    "bald": (0.01, 0.14),
    "cropped": (0.04, 0.18),
    "short": (0.10, 0.30),
    "long": (0.27, 0.04),
    "wavy": (0.20, 0.04),
    "curly": (0.14, 0.07),
    "afro": (0.08, 0.07),
    "cards": (0.16, 0.16),
}
_SKIN_ALBEDOS = np.array(  # Linear, from the lightest to the darkest.
    [
        (0.66, 0.46, 0.38),
        (0.52, 0.31, 0.21),
        (0.33, 0.17, 0.10),
        (0.16, 0.075, 0.042),
        (0.06, 0.032, 0.023),
    ]
)
_HAIR_ALBEDOS = np.array(
    [
        (0.012, 0.01, 0.01),
        (0.035, 0.022, 0.015),
        (0.11, 0.06, 0.03),
        (0.25, 0.09, 0.035),
        (0.5, 0.35, 0.17),
    ]
)


@dataclass(frozen=True)
class Traits:
    darkness: float  # Of the skin, 0 to 1.
    age: float  # Years.
    male: bool
    smile: float  # 0 to 1. Teeth show above one half.
    hair: HairStyle
    beard: float  # Length in centimetres.
    glasses: bool
    hat: bool
    bare_shoulders: bool


def draw_traits(index: int, rng: np.random.Generator, bare_share: float = 0) -> Traits:
    # Multiples of unrelated irrationals fill the unit cube evenly for any run of indices.
    darkness, age, sex, mood, dress = ((index + 1) * np.sqrt([2, 3, 5, 7, 11])) % 1
    male, years = bool(sex < 0.5), float(10 + 75 * age)
    odds = [pair[male] for pair in _HAIR_ODDS.values()]
    bearded = male and years > 18 and rng.random() < 0.4
    return Traits(
        darkness=float(darkness),
        age=years,
        male=male,
        smile=float(max(0, 1.5 * mood - 0.5)),
        hair=list(_HAIR_ODDS)[rng.choice(len(odds), p=odds)],
        beard=float(np.exp(rng.uniform(np.log(0.2), np.log(3.5)))) if bearded else 0.0,
        glasses=bool(rng.random() < 0.22),
        hat=bool(rng.random() < 0.07),
        bare_shoulders=bool(years > 18 and dress < bare_share),
    )


def skin_albedo(traits: Traits, rng: np.random.Generator) -> np.ndarray:
    stops = np.linspace(0, 1, len(_SKIN_ALBEDOS))
    logs = [np.interp(traits.darkness, stops, channel) for channel in np.log(_SKIN_ALBEDOS).T]
    return np.exp(logs + rng.normal(0, 0.05, 3)).astype(np.float32)


def hair_albedo(traits: Traits, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < (traits.age - 45) / 45:
        return vector(1, 0.97, 0.92) * rng.uniform(0.1, 0.65)
    if rng.random() < 0.04:
        return (0.35 * rng.random(3) ** 2 + 0.01).astype(np.float32)
    shade = rng.integers(2 if rng.random() < traits.darkness else len(_HAIR_ALBEDOS))
    return (_HAIR_ALBEDOS[shade] * rng.uniform(0.7, 1.3)).astype(np.float32)
