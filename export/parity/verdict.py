"""From scores to a summary, and from a summary to the gates that it misses."""

from dataclasses import dataclass
from statistics import fmean

from calibration.gates import Gate
from export.parity.cases import DARK_RAMP
from export.parity.metrics import Score

_VISIBLE_BAND = 1.0  # In 8-bit levels.


@dataclass(frozen=True)
class Summary:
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


def misses(portraits: Summary, probes: list[Score], gate: Gate) -> list[str]:
    found = []
    if count := portraits.non_finite + sum(probe.non_finite for probe in probes):
        found.append(f"{count} values are not finite")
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
