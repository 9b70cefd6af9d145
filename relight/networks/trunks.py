"""The layer tables of `full` and `mobile`. Both are U-nets with skips at 1/2 to 1/32 size."""

from dataclasses import dataclass

from torch import nn

from relight.networks.attention import attention_module
from relight.networks.blocks import Residual, conv_relu, residual_stage
from relight.networks.config import NetworkConfig
from relight.networks.lighting import LightingNetwork

INPUT_CHANNELS = 4  # RGB and luminance


@dataclass
class Trunk:
    """Each list runs from the largest level to the smallest."""

    channels: tuple[int, ...]
    encoder: list[nn.Module]
    skips: list[nn.Module]
    decoder: list[nn.Module]
    lighting: LightingNetwork
    embedding: int


def full_trunk(config: NetworkConfig) -> Trunk:
    channels = (16, 16, 32, 64, 128)
    hidden = (16, 32, 64, 128, 256)
    pooling = (8, 4, 2, 1, 1)
    resnet34_blocks = (3, 4, 6, 3)
    decoder_blocks = (2, 3, 3, 5)
    stages = zip(channels, channels[1:], resnet34_blocks, strict=False)
    return Trunk(
        channels=channels,
        encoder=[
            conv_relu(INPUT_CHANNELS, channels[0], stride=2),
            *(residual_stage(inputs, outputs, n, stride=2) for inputs, outputs, n in stages),
        ],
        skips=[
            attention_module(*shape) if level in config.attention_levels else nn.Identity()
            for level, shape in enumerate(zip(channels, hidden, pooling, strict=True))
        ],
        decoder=[
            conv_relu(channels[0], channels[0]),
            *(residual_stage(c, c, n) for c, n in zip(channels[1:], decoder_blocks, strict=True)),
        ],
        lighting=LightingNetwork(128, 512),
        embedding=512,
    )


def mobile_trunk(config: NetworkConfig) -> Trunk:
    channels = (16, 16, 32, 64, 80)
    return Trunk(
        channels=channels,
        encoder=[
            conv_relu(INPUT_CHANNELS, 16, stride=2),
            nn.Sequential(conv_relu(16, 16, stride=2), Residual(16, 16)),
            nn.Sequential(conv_relu(16, 32, stride=2), Residual(32, 32)),
            nn.Sequential(conv_relu(32, 64, stride=2), Residual(64, 64)),
            nn.Sequential(conv_relu(64, 80, stride=2), Residual(80, 80)),
        ],
        skips=[nn.Identity() for _ in channels],
        decoder=[
            conv_relu(16, 16),
            Residual(16, 16),
            Residual(32, 32),
            Residual(64, 64),
            Residual(80, 80),
        ],
        lighting=LightingNetwork(64, 64),
        embedding=64,
    )


TRUNKS = {"full": full_trunk, "mobile": mobile_trunk}
