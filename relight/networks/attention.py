"""The paper's Multi DConv Head Attention: attention across channels, not across pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from relight.networks.blocks import conv_norm

HEADS = 8
LAYERS = 4
EPSILON = 1e-3  # Far above fp16's smallest normal number, so a black image stays finite.


def _projection(inputs: int, outputs: int) -> nn.Sequential:
    # Batch norm after the 1x1 convolution stands in for a layer norm before it, and folds away.
    depthwise = nn.Conv2d(outputs, outputs, 3, padding=1, groups=outputs, bias=False)
    return conv_norm(inputs, outputs, kernel=1).append(depthwise)


def _unit_rows(features: Tensor) -> Tensor:
    """(B, C, H, W) to (B, H, C, W), scaled so that a row's sum of squares averages one."""
    power = (features * features).mean(3, keepdim=True).mean(2, keepdim=True)
    scale = torch.rsqrt(power + EPSILON) * features.shape[3] ** -0.5
    return (features * scale).transpose(1, 2)


class ChannelAttention(nn.Module):
    """Mixes the channels of each head by their cosine similarity over the whole image."""

    other_heads: Tensor
    head_of_channel: Tensor

    def __init__(self, channels: int, pooling: int) -> None:
        super().__init__()
        # The similarity is one statistic of the image, so a coarse grid estimates it well.
        self.pool = nn.AvgPool2d(pooling) if pooling > 1 else nn.Identity()
        self.query = _projection(channels, channels)
        self.key = _projection(channels, channels)
        self.value = _projection(channels, channels)
        self.temperature = nn.Parameter(torch.ones(HEADS))
        self.output = nn.Conv2d(channels, channels, 1)
        # One masked C x C matrix stands for all heads: mobile GPUs miscompute rank-3 attention.
        head = torch.arange(channels) // (channels // HEADS)
        self.register_buffer("other_heads", -100.0 * (head[:, None] != head), persistent=False)
        self.register_buffer("head_of_channel", head, persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        batch, channels, height, width = features.shape
        coarse = self.pool(features)
        query, key = _unit_rows(self.query(coarse)), _unit_rows(self.key(coarse))
        # A product per row, then a mean: one sum over every pixel overflows fp16.
        similarity = (query @ key.transpose(2, 3)).mean(1, keepdim=True)  # (B, 1, C, C)
        temperature = self.temperature.index_select(0, self.head_of_channel)[:, None]
        weights = (similarity * temperature + self.other_heads).softmax(3)
        value = self.value(features).reshape(batch, 1, channels, height * width)
        return self.output((weights @ value).reshape(batch, channels, height, width))


class GatedFeedForward(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.gate = _projection(channels, hidden)
        self.value = _projection(channels, hidden)
        self.output = nn.Conv2d(hidden, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        # A bounded gate: four stacked products of unbounded terms can leave fp16's range.
        return self.output(F.relu6(self.gate(features)) * self.value(features))


class AttentionLayer(nn.Module):
    def __init__(self, channels: int, hidden: int, pooling: int) -> None:
        super().__init__()
        self.attention = ChannelAttention(channels, pooling)
        self.feed_forward = GatedFeedForward(channels, hidden)

    def forward(self, features: Tensor) -> Tensor:
        features = features + self.attention(features)
        return features + self.feed_forward(features)


def attention_module(channels: int, hidden: int, pooling: int) -> nn.Sequential:
    return nn.Sequential(*(AttentionLayer(channels, hidden, pooling) for _ in range(LAYERS)))
