"""Skin: tone, pores, wrinkles, brows, make-up, stubble and the scalp under the hair."""

from dataclasses import dataclass, replace

import numpy as np

from relight.contract import GAMMA
from relight.stage import face_map
from relight.stage.body import BUST_BOTTOM, Body
from relight.stage.geometry import blend, ramp, vector
from relight.stage.growth import Growth
from relight.stage.library import Library
from relight.stage.surface import Paint, Surface, smooth_surface
from relight.stage.textures import noise, sample, to_linear
from relight.stage.traits import Traits, skin_albedo

_PHOTO_TEXTURE_ODDS = 0.6
_MELANIN = vector(0.8, 1.0, 1.15)  # How strongly a dark mark absorbs each channel.
_BLOOD = vector(0.2, 1.0, 0.9)


def _creases(traits: Traits, rng: np.random.Generator) -> np.ndarray:
    """Their depth in centimetres."""
    fine, folds = face_map.blank(), face_map.blank()
    worn = float(np.clip((traits.age - 22) / 50, 0.03, 1)) * rng.uniform(0.5, 1.3)

    def both_sides(
        layer: np.ndarray, points: list[list[float]], depth: float, width: float
    ) -> None:
        for side in (-1, 1):
            through = np.array(points) * [side, 1] + rng.normal(0, 0.07, (3, 2))
            face_map.stroke(layer, through, depth * rng.uniform(0.6, 1.2), width)

    for y in np.arange(rng.uniform(3, 3.8), 6.5, rng.uniform(0.6, 1.2)):
        both_sides(fine, [[-1.5, y - 0.1], [2, y + 0.1], [5.3, y - 0.3]], 0.035 * worn, 0.1)
    for slope in rng.uniform(-0.9, 0.5, 4):
        crows_foot = [[4.6, 0.2 * slope], [5.3, 0.6 * slope], [6.1, 1.5 * slope - 0.2]]
        both_sides(fine, crows_foot, 0.03 * (worn + 0.4 * traits.smile), 0.05)
    for drop in rng.uniform(0.9, 2.1, 2):
        both_sides(fine, [[1.5, -0.5], [3, -drop], [4.9, 0.2 - drop]], 0.04 * worn, 0.1)
    both_sides(fine, [[0.5, 0.8], [0.55, 1.9], [0.8, 3]], 0.05 * worn * rng.random(), 0.1)
    bulge = rng.uniform(2.7, 3.3)
    laugh_line = [[1.6, -3.1], [bulge, -5.2], [bulge + 0.2, -8.0]]
    both_sides(folds, laugh_line, 0.09 * (worn + traits.smile), 0.2)
    both_sides(fine, laugh_line, 0.03 * (worn + traits.smile), 0.05)
    both_sides(folds, [[2.6, -6.7], [3, -8], [3, -9.8]], 0.08 * worn * rng.random(), 0.2)
    return face_map.blur(fine, 0.05) + face_map.blur(folds, 0.18)


def _brows(rng: np.random.Generator) -> np.ndarray:
    """How much of the skin their hairs cover."""
    brows = face_map.blank()
    height, arch, thickness = rng.uniform([1.3, 0.2, 0.07], [1.8, 0.6, 0.24])
    for _ in range(rng.integers(150, 500)):
        t, side = rng.random(), rng.choice([-1, 1])
        y = height + arch * np.sin(2.6 * t) + rng.normal(0, thickness * (1.1 - 0.7 * t))
        angle = 1.1 * (1 - t) ** 3 - 0.5 * t * t + rng.normal(0.1, 0.2)
        hair = np.outer([-0.25, 0, 0.25], [np.cos(angle), np.sin(angle)])
        face_map.stroke(
            brows, (hair + np.array([1.2 + 4.1 * t, y])) * [side, 1], rng.uniform(0.6, 1)
        )
    return np.minimum(1.25 * face_map.blur(brows, 0.035), 1)


def _photo_detail(traits: Traits, library: Library, rng: np.random.Generator) -> np.ndarray | None:
    """The log of a real face's texture."""
    name = library.choose(f"faces/{'smiling' if traits.smile > 0.45 else 'calm'}", rng)
    if name is None or rng.random() > _PHOTO_TEXTURE_ODDS:
        return None
    detail = GAMMA * np.log(
        np.maximum(library.picture(name), 8, dtype=np.float32) / face_map.PLAIN_SKIN
    )
    return detail[:, :: rng.choice([-1, 1])] * face_map.skin_area()[..., None]


@dataclass
class _Skin:
    traits: Traits
    library: Library
    growth: Growth
    rng: np.random.Generator

    def _complexion(self, rest: np.ndarray, uv: np.ndarray, tone: np.ndarray) -> np.ndarray:
        rng, library = self.rng, self.library
        albedo = np.tile(tone, (len(rest), 1))
        if name := library.choose("skins", rng):
            texture = to_linear(sample(library.picture(name), uv)) + 1e-3
            cheeks = (abs(rest[:, 1] + 3) < 2) & (rest[:, 2] > -4)
            relative = texture / np.median(texture[cheeks], axis=0)
            # Some textures have dark hair painted on the scalp, which a bald head must not get.
            albedo *= relative ** (rng.uniform(0.5, 1) * ramp(rest[:, 1:2], 6.5, 3.5))
        flush = noise(rng, rest, rng.uniform(1, 3)) * rng.uniform(0.01, 0.07)
        marks = noise(rng, rest, 0.3) * rng.uniform(0, 0.05) + noise(rng, rest, 0.08) * 0.04
        marks -= rng.uniform(0, 1) * np.maximum(noise(rng, rest, 0.2) - rng.uniform(1.3, 3), 0)
        return albedo * np.exp(flush[:, None] * _BLOOD + marks[:, None] * _MELANIN)

    def _markings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Face maps: the log of a tint, the cover of brow hairs, and depth."""
        rng = self.rng
        depth = _creases(self.traits, rng)
        tint = _photo_detail(self.traits, self.library, rng)
        if tint is None:
            tint, brows = -3 * depth[..., None] * _MELANIN, _brows(rng)
        else:  # A photo brings its own brows, and its dark lines are mostly creases.
            shade = tint.mean(2) * ramp(face_map.spot(3.3, 1.5, 2.8, 1.5), 0.9, 1.2)
            depth = 0.4 * depth - 0.06 * face_map.blur(np.maximum(shade, -0.6), 0.06)
            tint, brows = tint * rng.uniform(0.7, 1.1), face_map.blank()
        made_up = not self.traits.male and rng.random() < 0.5
        shadow = ramp(face_map.spot(3.2, 0.3, 2.0, 1.3), 1.2, 0.3) * rng.uniform(
            0, 0.4 + 0.7 * made_up
        )
        liner = ramp(face_map.spot(3.15, 0.15, 1.55, 0.55), 1.25, 0.9) * rng.uniform(
            0.1, 0.8 + 2 * made_up
        )
        blush = ramp(face_map.spot(4.4, -3.4, 2.4, 2), 1.2, 0) * rng.uniform(
            0, 0.2 + 0.15 * made_up
        )
        tint = tint - (shadow + liner)[..., None] * _MELANIN - blush[..., None] * _BLOOD
        return tint.astype(np.float32), brows, depth.astype(np.float32)

    def paint(self, attributes: np.ndarray) -> Paint:
        rng, growth = self.rng, self.growth
        rest, uv = attributes[:, :3], attributes[:, 3:]
        tone = skin_albedo(self.traits, rng)
        front = ramp(rest[:, 2], -6, -3.5)
        tint, brows, depth = self._markings()
        albedo = self._complexion(rest, uv, tone)
        albedo *= np.exp(face_map.look_up(tint, rest) * front[:, None])

        lips, mouth = (
            sample(self.library.picture(f"regions/{region}")[..., 0].copy(), uv) / np.float32(255)
            for region in ("lips", "inside-mouth")
        )
        lipstick = not self.traits.male and rng.random() < 0.35
        lip_tint = np.exp(-_BLOOD * (rng.uniform(0.5, 2) if lipstick else rng.uniform(0, 0.35)))
        albedo = blend(blend(albedo, albedo * lip_tint, lips), (0.2, 0.04, 0.04), mouth)

        speckle = ramp(noise(rng, rest, 0.05), -1.2, 1.2)
        stubble = growth.beard(rest) * growth.stubble * (0.4 + 0.6 * speckle)
        scalp = growth.scalp(rest) * (0.75 + 0.25 * speckle) * (self.traits.hair != "bald")
        albedo = blend(albedo, growth.colour * 0.8, np.maximum(stubble, scalp))
        brow = face_map.look_up(brows, rest) * front
        albedo = blend(albedo, np.minimum(growth.colour, 0.4 * tone) * rng.uniform(0.2, 1), brow)
        bare = 1 - np.maximum.reduce([stubble, scalp, brow, mouth])

        down, right = np.gradient(depth * face_map.PIXELS_PER_CENTIMETRE)
        slopes = np.stack([right, -down, np.zeros_like(right)], -1)
        pores, lumps = rng.uniform(0.02, 0.08), rng.uniform(0.005, 0.01 + self.traits.age / 2000)
        grain = [pores * noise(rng, rest, 0.07) + lumps * noise(rng, rest, 0.7) for _ in range(3)]
        oily = ramp(abs(rest[:, 0]), 4, 1) * front * rng.uniform(0, 0.1) + lips * rng.uniform(
            0, 0.15
        )
        return Paint(
            albedo=np.minimum(albedo, 0.85),
            roughness=rng.uniform(0.44, 0.64) - oily + 0.025 * noise(rng, rest, 1.0),
            reflectance=rng.uniform(0.016, 0.036) * (0.2 + 0.8 * bare),
            bump=face_map.look_up(slopes, rest) * front[:, None] + np.stack(grain, 1),
        )


def skin_surface(
    traits: Traits, body: Body, growth: Growth, hidden: np.ndarray, rng: np.random.Generator
) -> Surface:
    """`hidden` lists the vertices under clothes, which could poke through them."""
    library = body.library
    quads, uv, rest = library["base/body/quads"], library["base/body/uv"], library["rest"]
    shown = (rest[quads, 1].max(1) > BUST_BOTTOM) & ~np.isin(quads, hidden).all(1)
    paint = _Skin(traits, library, growth, rng).paint
    return replace(
        smooth_surface(body.vertices, rest, quads[shown], uv[shown], paint), scatters=True
    )
