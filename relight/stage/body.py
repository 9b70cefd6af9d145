"""A person's shape and expression, on the MakeHuman mesh with its origin between the eyes."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from relight.stage.geometry import dot, length, unit, vertex_normals
from relight.stage.library import Library
from relight.stage.traits import Traits

BUST_BOTTOM = -42.0
_RESTING_CHIN = (0.0, -11.0, 1.7)


def _build(traits: Traits, rng: np.random.Generator) -> dict[str, float]:
    male = abs(traits.male - rng.uniform(0, 0.25))
    old, child = np.clip([(traits.age - 25) / 60, (20 - traits.age) / 12], 0, 1)
    # Face shape leans only a little toward skin tone, so the network cannot tie one to the other.
    ancestry = rng.dirichlet([0.3 + traits.darkness, 0.5, 1.3 - traits.darkness])
    fat = rng.uniform(-0.4, 1.2)
    weights = {}
    for sex, by_sex in (("male", male), ("female", 1 - male)):
        for age, by_age in (("child", child), ("young", 1 - old - child), ("old", old)):
            for people, share in zip(("african", "asian", "caucasian"), ancestry, strict=True):
                weights[f"builds/{people}-{sex}-{age}"] = by_sex * by_age * share
            if age != "child":
                build = f"universal-{sex}-{age}-averagemuscle-{'max' if fat > 0 else 'min'}weight"
                weights[f"builds/{build}"] = by_sex * by_age * abs(fat)
    return weights


def _features(library: Library, rng: np.random.Generator) -> dict[str, float]:
    scanned = library.names("identities")
    spread = rng.uniform(0.5, 1.0)
    weights = {name: rng.normal(0, spread) for name in scanned}
    both_sides: dict[str, float] = {}
    for name in library.names("features"):
        amount = rng.uniform(0.1, 0.6) * (rng.random() < (0.12 if scanned else 0.25))
        weights[name] = both_sides.setdefault(re.sub("/[lr]-", "/", name), amount)
    return weights


def _expression(traits: Traits, library: Library, rng: np.random.Generator) -> dict[str, float]:
    smile, teeth = traits.smile, float(np.clip(3 * traits.smile - 1.0, 0, 1))
    scanned = rng.uniform(0.2, 0.8) if "expressions/scannedSmile" in library.arrays else 0

    def sometimes(odds: float, most: float) -> float:
        return rng.uniform(0, most) * (rng.random() < odds)

    units = {
        "scannedSmile": 1.2 * smile * scanned,
        "mouthSmile": smile * (1.4 - scanned),
        "cheekSquint": smile * rng.uniform(0.1, 0.7),
        "eyeSquint": smile * rng.uniform(0, 0.5),
        "mouthUpperUp": teeth * rng.uniform(0.5, 1.3),
        "mouthLowerDown": teeth * rng.uniform(0.4, 1.3),
        "mouthStretch": teeth * rng.uniform(0, 0.4),
        "jawOpen": teeth * rng.uniform(0.03, 0.24) + sometimes(0.1, 0.4),
        "eyeBlink": 1.0 if rng.random() < 0.03 else sometimes(0.4, 0.25),
        "eyeWide": sometimes(0.3, 0.6),
        "browDown": sometimes(0.2, 0.8),
        "browInnerUp": sometimes(0.2, 0.8),
        "browOuterUp": sometimes(0.2, 0.8),
        "mouthFrown": sometimes(0.15, 0.6) * (1 - smile),
        "mouthPucker": sometimes(0.1, 0.5) * (1 - smile),
        "mouthRoll": sometimes(0.4, 0.25),
    }
    return {
        name: amount * rng.uniform(0.9, 1.1)
        for name in library.names("expressions")
        for action, amount in units.items()
        if name.startswith(f"expressions/{action}")
    }


@dataclass
class Body:
    library: Library
    vertices: np.ndarray

    @classmethod
    def draw(cls, traits: Traits, library: Library, rng: np.random.Generator) -> "Body":
        rest = library["rest"]
        weights = _build(traits, rng) | _features(library, rng) | _expression(traits, library, rng)
        vertices = rest.copy()
        for name, weight in weights.items():
            if weight:
                vertices += library[name] * np.float32(weight)
        body = cls(library, vertices)
        vertices -= (body.eye("l-eye")[0] + body.eye("r-eye")[0]) / 2
        # Every face fills the frame alike, as it does after a detector's crop.
        chin = vertices[length(rest - _RESTING_CHIN).argmin()]
        vertices *= np.sqrt(3.1 / body.eye("l-eye")[0][0] * 11.5 / length(chin))
        return body

    def eye(self, side: str) -> tuple[np.ndarray, float]:
        """An eyeball's centre and radius."""
        points = self.vertices[np.unique(self.library[f"base/{side}/quads"])]
        return points.mean(0), float(length(points - points.mean(0)).mean())

    def fit(self, proxy: str) -> np.ndarray:
        anchors = self.vertices[self.library[f"{proxy}/anchors"]]
        fitted = np.einsum("va,vad->vd", self.library[f"{proxy}/weights"], anchors)
        return fitted + self.library[f"{proxy}/offsets"]

    @cached_property
    def bust_quads(self) -> np.ndarray:
        quads = self.library["base/body/quads"]
        return quads[self.library["rest"][quads, 1].max(1) > BUST_BOTTOM]

    @cached_property
    def normals(self) -> np.ndarray:
        return vertex_normals(self.vertices, self.bust_quads)

    @cached_property
    def outer_quads(self) -> np.ndarray:
        """The bust without the ears and the insides of the mouth and eye sockets."""
        rest = self.library["rest"]
        x, y, z = rest.T
        outward = rest - np.stack([np.clip(x, -18, 18) * (y < -14), np.minimum(y, 3), x * 0 - 8], 1)
        faces_out = dot(vertex_normals(rest, self.bust_quads), unit(outward)) > -0.1
        ear = (abs(x) > 7) & (abs(y + 2) < 3) & (abs(z + 7.6) < 1.8)
        return self.bust_quads[(faces_out & ~ear)[self.bust_quads].all(1)]

    def scatter(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Even random points on the head: positions, normals and resting positions."""
        rest = self.library["rest"]
        quads = self.outer_quads[rest[self.outer_quads, 1].min(1) > -15]
        corners = self.vertices[quads]
        areas = length(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]))
        chosen = quads[rng.choice(len(quads), count, p=areas / areas.sum())]
        s, t = rng.random((2, count), np.float32)
        weights = np.stack([(1 - s) * (1 - t), s * (1 - t), s * t, (1 - s) * t], 1)
        fields = (self.vertices, self.normals, rest)
        return tuple(np.einsum("nc,ncd->nd", weights, field[chosen]) for field in fields)

    @cached_property
    def _outer_tree(self) -> tuple[np.ndarray, KDTree]:
        outer = np.unique(self.outer_quads)
        return outer, KDTree(self.vertices[outer])

    def height_above(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far points lie outside the skin, and the direction that leads further out."""
        outer, tree = self._outer_tree
        near = outer[tree.query(points, 4)[1]]
        normals = unit(self.normals[near].mean(1))
        return dot(points - self.vertices[near].mean(1), normals), normals
