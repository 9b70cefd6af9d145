"""The gate can fail, and says where."""

from dataclasses import replace

import coremltools as ct
import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper

from calibration import samples
from calibration.gates import GATES
from calibration.sets import DEFAULT_CALIBRATION, read_set, write_set
from export import build
from export.parity import relit
from export.parity.cases import DARK_RAMP, LIGHTS, probe_cases
from export.parity.criteria import all_misses
from export.parity.metrics import score_picture
from export.parity.relit import misses, summarise
from export.targets import coreml, tflite
from relight.networks.checkpoint import load_checkpoint, save_checkpoint
from relight.networks.config import NetworkConfig
from relight.networks.network import RelightNetwork
from runtimes.bundle import Bundle
from runtimes.runner import BackendError


def tamper(folder, name, op, constant, **attributes):
    """Pass an input through one more op, and seal the bundle as if nothing had happened."""
    bundle, model = Bundle.load(folder), onnx.load(folder / "relight.onnx")
    for node in model.graph.node:
        node.input[:] = ["tampered" if given == name else given for given in node.input]
    model.graph.initializer.append(numpy_helper.from_array(constant, "constant"))
    model.graph.node.insert(0, helper.make_node(op, [name, "constant"], ["tampered"], **attributes))
    onnx.save(model, folder / "relight.onnx")
    Bundle.seal(folder, bundle.manifest)


def test_a_swapped_channel_order_fails_at_the_first_layer(copy_of, commands):
    folder = copy_of("mobile-onnx-fp32")
    tamper(folder, "image", "Gather", np.array([2, 1, 0]), axis=1)
    error = commands.parity(folder, "--faces", "1")
    assert "mean PSNR is" in error
    assert "the first layer that diverges is encoder.0.0 " in error


def test_a_mirrored_light_fails_at_the_lighting_network(copy_of, commands):
    folder = copy_of("mobile-onnx-int8")
    tamper(folder, "light", "Mul", np.float32([-1, 1, 1, 1]))
    error = commands.parity(folder, "--faces", "1")
    assert "mean PSNR is" in error
    assert "the first layer that diverges is lighting.embed.0 " in error


@pytest.mark.parametrize(("scale", "layout"), [(1 / 255, "BGR"), (1 / 255**2, "RGB")])
def test_a_core_ml_image_of_the_wrong_order_or_scale_fails(
    make_builder, tmp_path, monkeypatch, scale, layout
):
    right = coreml._input_type

    def wrong(tensor):
        image = ct.ImageType("image", tensor.shape, scale, color_layout=ct.colorlayout[layout])
        return image if tensor.name == "image" else right(tensor)

    monkeypatch.setattr(coreml, "_input_type", wrong)
    judgement = make_builder("mobile", 64).build("coreml", "fp16", tmp_path / "out")
    assert judgement.failures
    assert judgement.checks[0].probes[-1].psnr < GATES["fp16"].probe_psnr


def test_a_bad_calibration_set_fails_and_leaves_no_bundle(commands, tmp_path, monkeypatch):
    """Its lights are in lux, and the paper's head passes intensity through the decoder."""
    torch.manual_seed(0)
    painter = RelightNetwork(NetworkConfig(architecture="mobile", size=64, head="rgb"))
    painter.head.bias.data.fill_(1)
    save_checkpoint(painter, tmp_path / "painter.safetensors")
    monkeypatch.setattr(samples, "_INTENSITY", (1000, 5000))
    write_set(tmp_path / "lux.zip", read_set(DEFAULT_CALIBRATION).faces[:2])
    options = ("--target", "onnx", "--precision", "int8", "--faces", "1")
    options += ("--model", tmp_path / "painter.safetensors")

    assert commands.export(*options, "--out", tmp_path / "good") is None
    error = commands.export(
        *options, "--calibration", tmp_path / "lux.zip", "--out", tmp_path / "out"
    )
    assert "mean PSNR is" in error
    assert "the first layer that diverges is" in error
    assert sorted(it.name for it in (tmp_path / "out").iterdir()) == ["report.html", "report.json"]


@pytest.fixture(scope="module")
def overflowing(tmp_path_factory, make_builder):
    """The same function as `mobile`, with one tensor that is far too large for fp16."""
    network, factor = load_checkpoint("mobile").requires_grad_(False), 2.0**20
    block = network.encoder[1][1]
    first, second = block.first[1], block.second[1]
    block.first[0].weight *= 2**10
    first.running_mean *= 2**10
    first.weight *= 2**10
    first.bias.zero_()
    second.running_mean *= factor
    second.running_var *= factor**2
    path = tmp_path_factory.mktemp("overflow") / "loud.safetensors"
    save_checkpoint(network, path)
    return make_builder(path, 64)


@pytest.mark.parametrize("target", ["onnx", "tensorrt", "coreml"])
def test_an_fp16_overflow_fails_where_fp32_passes(overflowing, tmp_path, target):
    assert not overflowing.build(target, "fp32", tmp_path / "fp32").failures
    failure = overflowing.build(target, "fp16", tmp_path / "fp16").failures[-1]
    assert "values are not finite" in failure
    assert "the first layer that diverges is encoder.1.1.first.0 " in failure
    assert not (tmp_path / "fp16").exists()


def test_an_fp16_overflow_fails_in_tflite(overflowing, tmp_path):
    assert overflowing.build("tflite", "fp16", tmp_path / "fp16").failures


def test_a_gpu_that_refuses_the_file_fails_it(dist, commands, monkeypatch):
    def checks(bundle):
        yield bundle.open()
        raise BackendError("the GPU cannot compile the graph")

    monkeypatch.setattr(tflite, "checks", checks)
    assert "cannot compile" in commands.parity(dist / "mobile-tflite-fp16", "--faces", "1")


def test_a_converter_that_leaves_int8_layers_in_float_fails(make_builder, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "quantise", lambda graph, plan, scheme: graph)
    (failure,) = make_builder("mobile", 64).build("onnx", "int8", tmp_path / "out").failures
    assert failure.startswith("0 convolutions are int8")


def int8_misses(distort, probe=None):
    """Judge a distortion of the pictures: of one probe, or else of the portraits."""
    probes, scores = probe_cases(64), []
    portrait = replace(probes[-1], name="portrait", skin_tone="dark")
    for case in (portrait, *probes):
        exact = case.rgba[..., :3] / np.float32(255)
        actual = distort(exact) if case.name == (probe or "portrait") else exact
        scores.append(score_picture(case, np.nan_to_num(actual), exact, {"relit": actual}))
    return all_misses(relit, summarise(scores[:1]), scores[1:], "int8")


def test_faults_too_small_for_psnr_have_their_own_gates():
    assert not int8_misses(lambda it: it)
    (darker,) = int8_misses(lambda it: it - 1.5 / 255)
    assert darker.startswith("brightness shifts by -1.50")
    (dull,) = int8_misses(
        lambda it: it - (it[..., :2].sum(2, keepdims=True) == 2) * np.float32(3 / 255)
    )
    assert dull.startswith("highlights shift")
    (banded,) = int8_misses(lambda it: np.floor(it * 64) / 64, DARK_RAMP)
    assert banded.startswith("the dark ramp steps")


@pytest.mark.parametrize("probe", ["black", "white", "flat grey", "saturated red"])
def test_one_probe_that_is_not_finite_fails(probe):
    assert "not finite" in int8_misses(lambda it: it * np.nan, probe)[0]


def test_one_bad_image_fails_whatever_the_mean():
    case = probe_cases(64)[4]
    picture = case.rgba[..., :3] / np.float32(255)
    good = score_picture(case, picture, picture, {})
    (miss,) = misses(summarise([good] * 99 + [replace(good, psnr=44)]), [good], "fp16")
    assert miss == "worst PSNR is 44.0 dB, under 45"


def test_the_gates_and_a_rim_light_stand():
    levels = {name: (gate.mean_psnr, gate.worst_psnr) for name, gate in GATES.items()}
    assert levels == {"fp32": (90, 80), "fp16": (50, 45), "int8": (40, 35)}
    assert LIGHTS["rim"][1] < 0
