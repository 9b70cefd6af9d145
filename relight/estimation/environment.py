"""The light around a subject, as a small latitude-longitude map (docs/estimation.md)."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from relight.contract import ENVIRONMENT_SHAPE
from relight.errors import LightError, OutputError
from relight.estimation import balls, lamps, sphere
from relight.light import Light, Lighting
from runtimes.atomic import write_atomically
from runtimes.quiet import silenced


@dataclass(frozen=True, eq=False)
class Environment:
    """Takes linear RGB of any size and scale, twice as wide as high.

    `radiance` is then (32, 64, 3), and scaled so that a white matte ball averages 1.
    """

    radiance: np.ndarray

    def __post_init__(self) -> None:
        given = np.asarray(self.radiance, np.float32)
        if given.ndim != 3 or given.shape[1:] != (2 * len(given), 3) or not given.size:
            raise LightError(
                f"an environment must be RGB and twice as wide as high, not of shape {given.shape}"
            )
        if not np.isfinite(given).all():
            raise LightError("an environment must hold only finite values")
        small = cv2.resize(given.clip(0), ENVIRONMENT_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        brightness = sphere.SEEN @ small.reshape(-1, 3) @ sphere.LUMINANCE
        if brightness <= 0:
            raise LightError("the environment is black")
        object.__setattr__(self, "radiance", small / brightness)

    @property
    def key_light(self) -> Light:
        """The direction and colour of the strongest light on the face, at intensity 1."""
        direction, colour = sphere.key_light(self.radiance)
        return lamps.as_light(direction, colour / colour.max())

    def lighting(self) -> Lighting:
        """At most eight lights that stand for the whole map, with none of the photo's own."""
        return Lighting(lamps.fit(self.radiance), ambient=0)

    def turned(self, degrees: float) -> "Environment":
        """About the vertical. A light in front of the subject moves toward the image's right."""
        if not np.isfinite(degrees):
            raise LightError(f"an environment cannot turn by {degrees} degrees")
        whole, part = divmod(-degrees % 360 * ENVIRONMENT_SHAPE[1] / 360, 1)
        near, far = (np.roll(self.radiance, int(whole) + step, 1) for step in (0, 1))
        return Environment((1 - part) * near + part * far)

    def spheres(self, size: int = 192) -> np.ndarray:
        """A uint8 picture of a mirror, a glossy and a matte ball, each `size` pixels across."""
        return balls.picture(self.radiance, size)

    def save(self, path: Path | str) -> None:
        """As a Radiance picture."""
        if Path(path).suffix.lower() != ".hdr":
            raise OutputError(f"{path} must end in .hdr")
        write_atomically(Path(path), cv2.imencode(".hdr", self.radiance[..., ::-1])[1].tobytes())


def decode_environment(content: bytes) -> Environment:
    with silenced(), suppress(cv2.error):
        picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if picture is not None and picture.dtype == np.float32 and picture.ndim == 3:
            return Environment(picture[..., ::-1])
    raise LightError("not a whole Radiance .hdr picture")


def read_environment(path: Path | str) -> Environment:
    """From a Radiance .hdr panorama, whose middle is behind the subject."""
    try:
        return decode_environment(Path(path).read_bytes())
    except LightError as error:
        raise LightError(f"{path}: {error}") from error


def read_environments(folder: Path) -> dict[Path, Environment]:
    """Those in a folder and below it, in name order."""
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() == ".hdr")
    if not paths:
        raise LightError(f"{folder} holds no .hdr environment")
    return {path: read_environment(path) for path in paths}
