"""The relighting network: `encode` a masked crop once, then `shade` it for each light."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from relight.contract import LUMA
from relight.networks.config import NetworkConfig
from relight.networks.lighting import (
    LightModulation,
    at_unit_intensity,
    encoded_brightness,
    light_code,
)
from relight.networks.trunks import TRUNKS
from relight.networks.upsample import double

MAX_GAIN = 4.0
MAX_NORMALISED_INPUT = 4.0  # In face levels. Bounds white clothes beside dark skin for int8.
_DIMMEST_FACE = 0.02


class Encoding(NamedTuple):
    """All that `shade` needs from the image."""

    level: Tensor  # (B, 1, 1, 1)
    skip0: Tensor  # (B, C, S/2, S/2)
    skip1: Tensor
    skip2: Tensor
    skip3: Tensor
    skip4: Tensor  # (B, C, S/32, S/32)


class Maps(NamedTuple):
    gain: Tensor  # (B, 3, S/2, S/2)
    offset: Tensor


class Relit(NamedTuple):
    gain: Tensor
    offset: Tensor
    relit: Tensor  # (B, 3, S, S), gamma-encoded and not clipped


def luminance(image: Tensor) -> Tensor:
    red, green, blue = LUMA
    return red * image[:, 0:1] + green * image[:, 1:2] + blue * image[:, 2:3]


def face_level(image: Tensor) -> Tensor:
    """(B, 1, 1, 1): how bright the face is, from the middle quarter of the crop's side.

    Each pixel is weighted by its own brightness, so masked and shadowed pixels hardly count.
    """
    start, stop = image.shape[2] * 3 // 8, image.shape[2] * 5 // 8
    face = luminance(image[:, :, start:stop, start:stop])

    def mean(values: Tensor) -> Tensor:  # In two steps, so that fp16 sums stay small.
        return values.mean(3, keepdim=True).mean(2, keepdim=True)

    relative = face / mean(face).clamp(min=_DIMMEST_FACE)
    return mean(face * relative).clamp(min=_DIMMEST_FACE)


def exposed(image: Tensor, level: Tensor) -> Tensor:
    """What an encoder takes: RGB and luminance, in face levels."""
    scaled = (image * (1 / level)).clamp(max=MAX_NORMALISED_INPUT)
    return torch.cat([scaled, luminance(scaled)], 1)


def apply_maps(image: Tensor, maps: Maps) -> Tensor:
    return image * double(maps.gain) + double(maps.offset)


class RelightNetwork(nn.Module):
    """Takes a gamma-encoded masked crop in [0, 1], (B, 3, S, S), and (x, y, z, i), (B, 4)."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        trunk = TRUNKS[config.architecture](config)
        self.lighting = trunk.lighting
        self.encoder = nn.ModuleList(trunk.encoder)
        self.skips = nn.ModuleList(trunk.skips)
        self.modulations = nn.ModuleList(
            LightModulation(trunk.embedding, c) for c in trunk.channels
        )
        self.decoder = nn.ModuleList(trunk.decoder)
        self.narrowings = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1) if wide != narrow else nn.Identity()
            for narrow, wide in pairwise(trunk.channels)
        )
        self.head = nn.Conv2d(trunk.channels[0], 6 if config.head == "maps" else 3, 1)

    def encode(self, image: Tensor) -> Encoding:
        level = face_level(image)
        features = exposed(image, level)
        skips = []
        for stage, skip in zip(self.encoder, self.skips, strict=True):
            features = stage(features)
            skips.append(skip(features))
        return Encoding(level, *skips)

    def shade(self, encoding: Encoding, light: Tensor) -> Maps:
        level, *skips = encoding
        paints = self.config.head == "rgb"
        # Maps scale exactly with a light's brightness, so only the paper's head has to learn it.
        embedding = self.lighting.embed(light_code(light if paints else at_unit_intensity(light)))
        features = skips[-1]
        for index in reversed(range(len(skips))):
            if index < len(self.narrowings):
                features = double(self.narrowings[index](features)) + skips[index]
            features = self.decoder[index](self.modulations[index](features, embedding))
        raw = self.head(features).to(level.dtype)
        if paints:
            return Maps(raw * 0, raw * level)
        brightness = encoded_brightness(light)
        gain = torch.sigmoid(raw[:, :3]) * (MAX_GAIN * brightness)
        return Maps(gain, raw[:, 3:] * (0.25 * level * brightness))

    def forward(self, image: Tensor, light: Tensor) -> Relit:
        maps = self.shade(self.encode(image), light)
        return Relit(*maps, apply_maps(image, maps))
