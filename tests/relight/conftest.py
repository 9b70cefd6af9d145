from pathlib import Path

import numpy as np
import pytest
from skimage import data


class RampNetwork:
    """Stands in for a network with maps that are known exactly: a ramp toward the light."""

    size = 256

    def __init__(self):
        self.encodes = self.shades = 0

    def encode(self, image):
        self.encodes += 1
        return {"image": image}

    def shade(self, encoding, light):
        self.shades += 1
        x, _, z, _ = light[0]
        down, across = np.mgrid[-1:1:128j, -1:1:128j]
        inside = encoding["image"][:, :, ::2, ::2].any(1)
        # As with a real network, the maps are nonsense outside the subject.
        gain = np.where(inside, 1 + 0.6 * (x * across - z * down), 4).astype(np.float32)
        return np.repeat(gain[:, None], 3, 1), np.zeros((1, 3, 128, 128), np.float32)


@pytest.fixture
def ramp_network(monkeypatch):
    """Every Relighter that the test makes runs this."""
    network = RampNetwork()
    monkeypatch.setattr("relight.shipped.open_network", lambda *_: network)
    return network


@pytest.fixture
def ramp_relighter(ramp_network):
    from relight import Relighter

    return Relighter()


@pytest.fixture(scope="session")
def astronaut():
    """512x512, with a face about 100 pixels wide at (224, 125)."""
    image = np.maximum(data.astronaut(), 1)  # RampNetwork takes pure black for background.
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def headshot(astronaut):
    """256x256, with the face at (128, 125)."""
    image = astronaut[:256, 96:352].copy()
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def shared_photos():
    folder = Path(__file__).resolve().parents[3] / "shared" / "photos"
    if not folder.is_dir():
        pytest.skip("needs the measuring photos, which are not part of the project")
    return folder
