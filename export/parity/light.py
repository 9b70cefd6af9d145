"""The criterion for an estimator: the key light's direction, and the diffuse sphere."""

from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar

import numpy as np

from calibration.gates import LIGHT_GATES
from calibration.light_difference import LightDifference, light_difference, radiance
from export.parity.cases import Case
from export.parity.pictures import Pictures, compare_pictures
from relight.estimation import balls
from relight.skin import SkinTone
from runtimes.compare import count_non_finite, scaled_psnr
from runtimes.manifest import LightParityResult, ParityResult, Precision
from runtimes.runner import Array, Tensors

_BALL_SIDE = 96


@dataclass(frozen=True)
class Score:
    case: str
    skin_tone: SkinTone | None
    key_degrees: float
    sphere_percent: float
    psnr: float
    """Of the encoded map, as a replay measures it. It has no gate."""
    non_finite: int

    def __str__(self) -> str:
        return f"{self.case} {self.key_degrees:.2g}° and {self.sphere_percent:.2g}%"


@dataclass(frozen=True)
class Summary:
    ABOUT: ClassVar = (
        "The estimated light against PyTorch's in fp32: the angle between the key lights, and "
        "the RMS error of a diffuse sphere. Pictures show a mirror, a glossy and a matte ball."
    )
    images: int
    mean_key_degrees: float
    worst_key_degrees: float
    mean_sphere_percent: float
    worst_sphere_percent: float
    mean_psnr: float
    worst_psnr: float
    non_finite: int

    def figures(self, detailed: bool = True) -> dict[str, str]:
        return {
            "Mean key\ndegrees": f"{self.mean_key_degrees:.3f}",
            "Worst key\ndegrees": f"{self.worst_key_degrees:.3f}",
            "Mean\nsphere %": f"{self.mean_sphere_percent:.3f}",
            "Worst\nsphere %": f"{self.worst_sphere_percent:.3f}",
            **({"Map's\nmean dB": f"{self.mean_psnr:.1f}"} if detailed else {}),
            "Not\nfinite": str(self.non_finite),
        }

    def recorded(self, result: ParityResult) -> ParityResult:
        return LightParityResult(
            **dict(result),
            worst_key_degrees=round(self.worst_key_degrees, 5),
            worst_sphere_percent=round(self.worst_sphere_percent, 5),
        )


def score(case: Case, outputs: Tensors, expected: Tensors) -> Score:
    maps = outputs["environment"], expected["environment"]
    return Score(
        str(case),
        case.skin_tone,
        *light_difference(*maps),
        psnr=scaled_psnr(*maps),
        non_finite=count_non_finite(outputs),
    )


def summarise(scores: list[Score]) -> Summary:
    return Summary(
        images=len(scores),
        mean_key_degrees=fmean(it.key_degrees for it in scores),
        worst_key_degrees=max(it.key_degrees for it in scores),
        mean_sphere_percent=fmean(it.sphere_percent for it in scores),
        worst_sphere_percent=max(it.sphere_percent for it in scores),
        mean_psnr=fmean(it.psnr for it in scores),
        worst_psnr=min(it.psnr for it in scores),
        non_finite=sum(it.non_finite for it in scores),
    )


def misses(portraits: Summary, probes: list[Score], precision: Precision) -> list[str]:
    """A probe shows no face, so its light means nothing and has no gate."""
    gate = LIGHT_GATES[precision]
    limits = (
        ("the key light", portraits.worst_key_degrees, gate.key_degrees, " degrees"),
        ("the diffuse sphere", portraits.worst_sphere_percent, gate.sphere_percent, "%"),
    )
    return [
        f"{what} is off by {value:.3g}{unit} at worst, beyond {most:g}"
        for what, value, most, unit in limits
        if not value <= most
    ]


def margin(score: Score, precision: Precision) -> float:
    difference = LightDifference(score.key_degrees, score.sphere_percent)
    return -difference.share_of(LIGHT_GATES[precision]) if score.skin_tone else 0


def pictures(case: Case, outputs: Tensors, expected: Tensors) -> Pictures:
    def shown(tensors: Tensors) -> Array:
        row = balls.picture(radiance(tensors["environment"]), _BALL_SIDE) / np.float32(255)
        return np.pad(row, ((_BALL_SIDE, _BALL_SIDE), (0, 0), (0, 0)))

    return compare_pictures(case, shown(outputs), shown(expected), np.array(True))
