"""The criterion for a relighter: the final image."""

from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar

from calibration.gates import GATES
from export.parity.cases import DARK_RAMP, Case
from export.parity.metrics import Score, final_picture, picture, score_picture
from export.parity.pictures import Pictures, compare_pictures
from runtimes.manifest import ParityResult, Precision
from runtimes.runner import Array, Tensors

_VISIBLE_BAND = 1.0  # In 8-bit levels.


@dataclass(frozen=True)
class Summary:
    ABOUT: ClassVar = (
        "The final image over the subject, at ambient 0 and before rounding, against PyTorch in "
        "fp32. Shifts are in 8-bit levels."
    )
    images: int
    mean_psnr: float
    worst_psnr: float
    mean_ssim: float
    worst_ssim: float
    mean_ciede2000: float
    worst_ciede2000: float
    brightness_shift: float
    highlight_shift: float
    non_finite: int

    def figures(self, detailed: bool = True) -> dict[str, str]:
        """By heading, for a report."""
        return {
            "Mean\ndB": f"{self.mean_psnr:.1f}",
            "Worst\ndB": f"{self.worst_psnr:.1f}",
            "Mean\nSSIM": f"{self.mean_ssim:.4f}",
            **({"Worst\nSSIM": f"{self.worst_ssim:.4f}"} if detailed else {}),
            "Mean\nΔE00": f"{self.mean_ciede2000:.2f}",
            **({"Worst\nΔE00": f"{self.worst_ciede2000:.2f}"} if detailed else {}),
            "Shift": f"{self.brightness_shift:+.2f}",
            "Not\nfinite": str(self.non_finite),
        }

    def recorded(self, result: ParityResult) -> ParityResult:
        """With whatever more a manifest keeps of this kind of summary."""
        return result


def _final_pictures(outputs: Tensors, expected: Tensors) -> tuple[Array, Array]:
    wanted = picture(expected["relit"])
    return final_picture(outputs, wanted), wanted


def score(case: Case, outputs: Tensors, expected: Tensors) -> Score:
    return score_picture(case, *_final_pictures(outputs, expected), outputs)


def summarise(scores: list[Score]) -> Summary:
    return Summary(
        images=len(scores),
        mean_psnr=fmean(it.psnr for it in scores),
        worst_psnr=min(it.psnr for it in scores),
        mean_ssim=fmean(it.ssim for it in scores),
        worst_ssim=min(it.ssim for it in scores),
        mean_ciede2000=fmean(it.ciede2000 for it in scores),
        worst_ciede2000=max(it.ciede2000 for it in scores),
        brightness_shift=fmean(it.brightness_shift for it in scores),
        highlight_shift=fmean(it.highlight_shift for it in scores),
        non_finite=sum(it.non_finite for it in scores),
    )


def misses(portraits: Summary, probes: list[Score], precision: Precision) -> list[str]:
    gate, found = GATES[precision], []
    worst_probe = min(probes, key=lambda probe: probe.psnr)
    for what, value, least in (
        ("mean PSNR", portraits.mean_psnr, gate.mean_psnr),
        ("worst PSNR", portraits.worst_psnr, gate.worst_psnr),
        (f"PSNR on {worst_probe.case}", worst_probe.psnr, gate.probe_psnr),
    ):
        if value < least:
            found.append(f"{what} is {value:.1f} dB, under {least:g}")
    ramp = next(probe for probe in probes if probe.case.startswith(DARK_RAMP))
    for what, value, most in (
        ("brightness shifts", portraits.brightness_shift, gate.brightness_shift),
        ("highlights shift", portraits.highlight_shift, 2 * gate.brightness_shift),
        ("the dark ramp steps", ramp.banding, _VISIBLE_BAND),
    ):
        if abs(value) > most:
            found.append(f"{what} by {value:.2f} levels, beyond {most:g}")
    return found


def margin(score: Score, precision: Precision) -> float:
    gate = GATES[precision]
    return score.psnr - (gate.worst_psnr if score.skin_tone else gate.probe_psnr)


def pictures(case: Case, outputs: Tensors, expected: Tensors) -> Pictures:
    return compare_pictures(case, *_final_pictures(outputs, expected), case.subject)
