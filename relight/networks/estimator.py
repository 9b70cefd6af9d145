"""The light estimator: a masked crop to a log-encoded environment map (docs/estimation.md)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from relight.contract import ENVIRONMENT_SHAPE, OPPONENTS, SIZE_MULTIPLE
from relight.networks.blocks import Residual, conv_relu
from relight.networks.config import NetworkConfig
from relight.networks.network import exposed, face_level
from relight.networks.upsample import double

_CODE = 128
_COLOURS = 32
_SEED = (16, ENVIRONMENT_SHAPE[0] // 4, ENVIRONMENT_SHAPE[1] // 4)


def _patches(inputs: int, outputs: int, side: int) -> nn.Sequential:
    """Reads squares that do not overlap."""
    convolution = nn.Conv2d(inputs, outputs, side, side, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _colour_regressor() -> nn.Sequential:
    """No batch norm: it reads true and generated maps in turn, and must treat both alike."""
    layers = nn.Sequential()
    for inputs, outputs in ((3, 16), (16, 32)):
        layers.extend([nn.Conv2d(inputs, outputs, 2, 2), nn.ReLU()])
    return layers.extend([nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(32, 3)])


class EstimatorNetwork(nn.Module):
    """Takes a gamma-encoded masked crop in [0, 1], (B, 3, S, S), and gives (B, 3, 32, 64)."""

    opponents: Tensor

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer(
            "opponents", torch.tensor(OPPONENTS)[..., None, None], persistent=False
        )
        self.encoder = nn.Sequential(
            conv_relu(len(OPPONENTS), 16, stride=2),
            nn.Sequential(conv_relu(16, 32, stride=2), Residual(32, 32)),
            nn.Sequential(conv_relu(32, 48, stride=2), Residual(48, 48)),
            nn.Sequential(conv_relu(48, 64, stride=2), Residual(64, 64)),
            conv_relu(64, 64, stride=2),
        )
        self.code = _patches(64, _CODE, config.size // SIZE_MULTIPLE)
        self.seed = nn.Conv2d(_CODE, _SEED[0] * _SEED[1] * _SEED[2], 1)
        self.coarse = conv_relu(_SEED[0], 16)
        self.fine = conv_relu(16, 16)
        self.head = nn.Conv2d(16, 3, 1)
        # Layers that draw shapes learn little colour, so the map's tint has a short path too.
        self.colours = nn.Sequential(
            _patches(len(OPPONENTS), 16, 4),
            _patches(16, 16, 1),
            nn.AvgPool2d(4),
            _patches(16, _COLOURS, config.size // 16),
        )
        self.context = nn.Conv2d(_CODE, _COLOURS, 1)
        self.tint = nn.Sequential(_patches(_COLOURS, _COLOURS, 1), nn.Conv2d(_COLOURS, 3, 1))
        self.colour_regressor = _colour_regressor()  # Only the colour loss runs it.

    def forward(self, image: Tensor) -> Tensor:
        rgb = exposed(image, face_level(image))[:, :3]
        return self.draw(F.conv2d(rgb, self.opponents))

    def draw(self, normalised: Tensor) -> Tensor:
        code = self.code(self.encoder(normalised))
        features = self.coarse(self.seed(code).reshape(-1, *_SEED))
        tint = self.tint(self.colours(normalised) + self.context(code))
        facing = double((self.head(self.fine(double(features))) + tint).to(normalised.dtype))
        # The layers draw with the camera in the middle, so that their seam is behind the head.
        half = ENVIRONMENT_SHAPE[1] // 2
        return torch.cat([facing[:, :, :, half:], facing[:, :, :, :half]], 3)
