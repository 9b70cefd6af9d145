"""Where a person's hair and beard grow, in resting coordinates."""

from dataclasses import dataclass

import numpy as np

from relight.stage.geometry import ramp
from relight.stage.traits import Traits, hair_albedo


@dataclass(frozen=True)
class Growth:
    colour: np.ndarray
    hairline: float  # Its height above the eyes.
    receded: float  # 0 to 1, at the temples and then the crown.
    stubble: float  # How much of the skin it covers.
    beard_half_width: float

    @classmethod
    def draw(cls, traits: Traits, rng: np.random.Generator) -> "Growth":
        balding = traits.male and rng.random() < (traits.age - 20) / 80
        return cls(
            colour=hair_albedo(traits, rng),
            hairline=rng.uniform(5.2, 7.3),
            receded=rng.random() * balding,
            stubble=0.85 if traits.beard else traits.male * rng.uniform(0, 0.6) ** 2,
            beard_half_width=3.4 if rng.random() < 0.25 else 9.0,
        )

    def scalp(self, rest: np.ndarray) -> np.ndarray:
        x, y, z = rest.T
        # The hairline's height from the nape, over the ears and temples, to the forehead.
        depths = [-13, -10.5, -9, -6.4, -6, -4.6, -3.6, -1.2]
        line = np.interp(z, depths, [-8, -5.5, 1, 1.2, -1.5, -1.5, 2.5, self.hairline])
        bare_top = ramp(
            z + 0.4 * np.minimum(abs(x), 3), 2 - 16 * self.receded, 4 - 16 * self.receded
        )
        return (ramp(y, line - 0.5, line + 0.7) * (1 - bare_top * ramp(y, 5, 7))).astype(np.float32)

    def beard(self, rest: np.ndarray) -> np.ndarray:
        x, y, z = abs(rest[:, 0]), rest[:, 1], rest[:, 2]
        cheek_line = np.interp(x, [1.5, 3.2, 5.5, 7], [-4.9, -5.5, -4.6, -1.5])
        jaw = ramp(y, cheek_line + 0.4, cheek_line - 0.6) * ramp(y, -13.5, -12) * ramp(z, -7, -5.5)
        lips = ramp(np.hypot(x / 2.6, (y + 7) / 1.05), 0.9, 1.15)
        trimmed = ramp(x, self.beard_half_width + 0.4, self.beard_half_width - 0.4)
        return (jaw * lips * trimmed).astype(np.float32)
