import json

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file

from relight.errors import CheckpointError
from relight.networks.attention import HEADS, ChannelAttention
from relight.networks.checkpoint import load_checkpoint, save_checkpoint
from relight.networks.config import FULL, MOBILE
from relight.networks.lighting import light_code
from relight.networks.network import RelightNetwork
from relight.networks.upsample import GatheringDouble, double
from relight.weights import checkpoint_path

LIGHT = torch.tensor([[0.5, 0.8, 0.3, 1.0]])


@pytest.fixture(scope="module", params=["full", "mobile"])
def trained(request):
    return load_checkpoint(request.param).requires_grad_(False)


@pytest.fixture
def crop(headshot, trained):
    image = torch.from_numpy(headshot.copy()).permute(2, 0, 1)[None] / 255
    return F.interpolate(image, trained.config.size, mode="bilinear")


def test_full_has_the_papers_size():
    assert sum(p.numel() for p in RelightNetwork(FULL).parameters()) == pytest.approx(4.45e6, 0.01)


@pytest.mark.parametrize("config", [FULL, MOBILE])
def test_every_parameter_is_in_use(config):
    torch.manual_seed(0)
    network, lights = RelightNetwork(config), torch.rand(2, 4)
    relit = network(torch.rand(2, 3, 64, 64), lights).relit
    code = network.lighting.reconstruct(network.lighting.embed(light_code(lights)))
    (relit.square().mean() + code.square().mean()).backward()
    assert [name for name, p in network.named_parameters() if not p.grad.any()] == []


def test_attention_is_cosine_attention_within_each_head():
    torch.manual_seed(0)
    attention, features = ChannelAttention(32, pooling=1), torch.randn(2, 32, 12, 12)
    torch.nn.init.uniform_(attention.temperature, 1, 4)
    query, key, value = (
        part(features).reshape(2, HEADS, 4, -1)
        for part in (attention.query, attention.key, attention.value)
    )
    cosines = F.normalize(query, dim=3) @ F.normalize(key, dim=3).mT
    mixed = (cosines * attention.temperature[:, None, None]).softmax(3) @ value
    plain = attention.output(mixed.reshape(features.shape))
    torch.testing.assert_close(attention(features), plain, atol=2e-3, rtol=0)


def test_the_gathered_gradient_is_pytorchs():
    features, upstream = torch.randn(2, 3, 5, 4, requires_grad=True), torch.randn(2, 3, 10, 8)
    gradients = (
        torch.autograd.grad(way(features), features, upstream)
        for way in (GatheringDouble.apply, double)
    )
    torch.testing.assert_close(*gradients)


def test_exposure_passes_straight_through(trained, crop):
    dim, bright = trained(crop / 4, LIGHT).relit, trained(crop, LIGHT).relit
    torch.testing.assert_close(dim * 4, bright, atol=1e-3, rtol=0)


def test_brightness_is_intensity_over_squared_distance(trained, crop):
    near = trained(crop, torch.tensor([[0, 2.0, 0, 1]])).relit
    far = trained(crop, torch.tensor([[0, 6.0, 0, 18]])).relit
    torch.testing.assert_close(far, near * 2 ** (1 / 2.2), atol=1e-3, rtol=0)


def test_a_frontal_light_keeps_the_faces_brightness(trained, crop):
    face = (..., *[slice(crop.shape[2] * 3 // 8, crop.shape[2] * 5 // 8)] * 2)
    relit = trained(crop, torch.tensor([[0, 1.0, 0, 1]])).relit
    assert 0.9 < relit[face].mean() / crop[face].mean() < 1.1


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_flat_pictures_and_a_light_at_the_origin_stay_finite(trained, value):
    outputs = trained(torch.full((1, 3, 64, 64), value), torch.zeros(1, 4))
    assert all(output.isfinite().all() for output in outputs)


def test_a_checkpoint_survives_saving(trained, tmp_path):
    save_checkpoint(trained, tmp_path / "copy.safetensors")
    copy = load_checkpoint(tmp_path / "copy.safetensors")
    assert copy.config == trained.config
    torch.testing.assert_close(copy.state_dict(), trained.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "no valid relight network config"),
        ({"format_version": "99", "config": "{}"}, "upgrade relight"),
        ({"format_version": "1", "config": json.dumps(FULL.model_dump())}, "do not fit"),
    ],
)
def test_a_foreign_checkpoint_is_explained(tmp_path, metadata, message):
    save_file(load_file(checkpoint_path("mobile")), tmp_path / "odd.safetensors", metadata)
    with pytest.raises(CheckpointError, match=message):
        load_checkpoint(tmp_path / "odd.safetensors")


def test_a_truncated_checkpoint_is_explained(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(checkpoint_path("mobile").read_bytes()[:100_000])
    with pytest.raises(CheckpointError, match="not a whole"):
        load_checkpoint(tmp_path / "cut.safetensors")
