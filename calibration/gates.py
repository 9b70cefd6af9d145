"""What each precision must reach against PyTorch in fp32."""

from dataclasses import dataclass

from runtimes.manifest import Precision

MIN_INT8_SHARE = 0.8
"""Of all multiply-adds. Less than this is not an int8 model."""


@dataclass(frozen=True)
class Gate:
    """A relighter's, on the final image."""

    mean_psnr: float
    worst_psnr: float
    brightness_shift: float
    """In 8-bit levels, averaged over all images. The highlights may shift twice as far."""

    @property
    def probe_psnr(self) -> float:
        """For charts and ramps, which lie far outside what a network is trained on."""
        return self.worst_psnr - 10


GATES: dict[Precision, Gate] = {
    "fp32": Gate(90, 80, 0.01),
    "fp16": Gate(50, 45, 0.5),
    "int8": Gate(40, 35, 1.0),
}


@dataclass(frozen=True)
class LightGate:
    """An estimator's, on the worst portrait."""

    key_degrees: float
    sphere_percent: float


LIGHT_GATES: dict[Precision, LightGate] = {
    "fp32": LightGate(0.01, 0.01),
    "fp16": LightGate(1, 1),
    "int8": LightGate(3, 3),
}
