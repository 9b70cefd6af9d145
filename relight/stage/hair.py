"""Hairstyles and beards."""

from dataclasses import replace

import numpy as np

from relight.stage.body import Body
from relight.stage.cards import card_surface
from relight.stage.geometry import ramp, vector
from relight.stage.growth import Growth
from relight.stage.strands import Cut, grow
from relight.stage.surface import Surface
from relight.stage.traits import HairStyle, Traits

HAT_LINE = 4.5


def _draw_cut(style: HairStyle, rng: np.random.Generator) -> Cut:
    between = rng.uniform
    if style == "cropped":
        return Cut(between(0.4, 1.6), 2, lift=between(0.2, 0.6), volume=0.1, strands_per_lock=60)
    if style == "afro":
        length = between(1.2, 7)
        return Cut(length, 10, 0.85, 0, 0.2, between(0.15, 0.4), length / 2.7, 0.1, 1.0, 30, 0.1)
    hanging = Cut(
        length=between(15, 42),
        segments=20,
        lift=between(0.02, 0.2),
        droop=between(0.2, 0.4),
        volume=between(0.5, 1.6),
        frizz=between(0.015, 0.06),
        strands_per_lock=14,
        width=0.09,
        brow_line=between(1.2, 3.5),
    )
    if style == "long":
        return hanging
    if style == "wavy":
        return replace(hanging, curl_radius=between(0.4, 1.1), curl_period=between(7, 13))
    if style == "curly":
        length = between(7, 28)
        curls = replace(hanging, length=length, segments=28, lift=between(0.2, 0.5), width=0.12)
        radius, period = between(0.4, 0.9), max(2.2, length / 6)
        return replace(curls, curl_radius=radius, curl_period=period, strands_per_lock=10)
    short = replace(hanging, length=between(2, 8), segments=7, volume=between(0.3, 1.2))
    return replace(short, lift=between(0.05, 0.3), curl_radius=between(0, 0.3), strands_per_lock=24)


def _comb(rest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Away from a parting, and either back from the forehead or down into a fringe."""
    parting = rng.choice([0, rng.uniform(-4, 4)])
    sideways = np.sign(rest[:, 0] - parting) * rng.uniform(0.5, 1.2)
    sweep = rng.uniform(0.3, 1.5) if rng.random() < 0.25 else rng.uniform(-1.2, -0.2)
    forward = np.where(rest[:, 2] > -5, sweep, -0.5)
    comb = np.stack([sideways, -ramp(rest[:, 1], 9, 4), forward], 1)
    return comb + rng.normal(0, rng.uniform(0.03, 0.25), comb.shape)


def hair_surfaces(
    traits: Traits, body: Body, growth: Growth, rng: np.random.Generator
) -> list[Surface]:
    surfaces = []
    wears_cards = traits.hair == "cards" and not traits.hat
    if wears_cards and (cards := body.library.choose("hair", rng)):
        surfaces.append(card_surface(body, cards, growth.colour, rng))
    elif traits.hair != "bald":
        roots, _, rest = body.scatter(2200, rng)
        grows = (growth.scalp(rest) > 0.6) & ~(traits.hat & (rest[:, 1] > HAT_LINE - 2))
        cut, comb = _draw_cut(traits.hair, rng), _comb(rest[grows], rng)
        surfaces.append(grow(cut, body, roots[grows], comb, growth.colour, rng))
    if traits.beard:
        roots, _, rest = body.scatter(16_000, rng)
        grows = growth.beard(rest) > rng.uniform(0.2, 1, len(rest))
        # The moustache stays short enough to leave the mouth clear.
        on_lip = (rest[:, 1] > -6.8) & (abs(rest[:, 0]) < 2.6)
        for part, length in ((on_lip, min(traits.beard, 0.7)), (~on_lip, traits.beard)):
            cut = Cut(length, 3, 0.35, 0.2, 0.05, 0.04 * length, 1.5, 0.04 * length, 0.3, 5, 0.04)
            chosen = roots[grows & part]
            comb = vector(0, -1, 0.2) + rng.normal(0, 0.25, chosen.shape)
            surfaces.append(grow(cut, body, chosen, comb, growth.colour, rng))
    return surfaces
