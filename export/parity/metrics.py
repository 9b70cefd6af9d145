"""How one relit picture differs from PyTorch's, over the subject and before 8 bits."""

from dataclasses import dataclass

import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from export.parity.cases import Case
from export.parity.reference import relit_by_maps
from relight.contract import LUMA
from relight.skin import SkinTone
from runtimes.compare import count_non_finite, psnr
from runtimes.runner import Array, Tensors

_LUMA = np.array(LUMA, np.float32)
_COLOUR_SAMPLES = 16384
_HIGHLIGHT_PERCENTILE = 95


@dataclass(frozen=True)
class Score:
    case: str
    skin_tone: SkinTone | None
    psnr: float
    ssim: float
    ciede2000: float
    brightness_shift: float
    """In 8-bit levels, like the two below."""
    highlight_shift: float
    banding: float
    """The largest step in the error from one column to the next."""
    non_finite: int

    def __str__(self) -> str:
        return f"{self.case} {self.psnr:.1f} dB"


def picture(relit: Array) -> Array:
    """(S, S, 3), as a screen shows it."""
    return np.nan_to_num(relit[0].transpose(1, 2, 0)).clip(0, 1)


def final_picture(outputs: Tensors, expected: Array) -> Array:
    """Apps use the maps or the graph's own relit crop, so the worse of the two is judged."""
    pictures = [picture(relit_by_maps(outputs))]
    pictures += [picture(outputs["relit"])] if "relit" in outputs else []
    return min(pictures, key=lambda candidate: psnr(candidate, expected))


def score_picture(case: Case, actual: Array, expected: Array, outputs: Tensors) -> Score:
    subject = case.subject
    non_finite = count_non_finite(outputs)
    pixels, wanted = actual[subject], expected[subject]
    grey, wanted_grey = actual @ _LUMA, expected @ _LUMA
    shift = 255 * (grey - wanted_grey)
    highlights = subject & (
        wanted_grey >= np.percentile(wanted_grey[subject], _HIGHLIGHT_PERCENTILE)
    )
    _, similarity = structural_similarity(grey, wanted_grey, data_range=1, full=True)
    sparse = slice(None, None, len(pixels) // _COLOUR_SAMPLES + 1)
    return Score(
        case=str(case),
        skin_tone=case.skin_tone,
        psnr=0.0 if non_finite else psnr(pixels, wanted),
        ssim=float(similarity[subject].mean()),
        ciede2000=float(deltaE_ciede2000(rgb2lab(pixels[sparse]), rgb2lab(wanted[sparse])).mean()),
        brightness_shift=float(shift[subject].mean()),
        highlight_shift=float(shift[highlights].mean()),
        banding=float(np.abs(np.diff(shift.mean(0))).max()),
        non_finite=non_finite,
    )
