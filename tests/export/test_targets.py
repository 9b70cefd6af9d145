import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import get_args

import numpy as np
import onnx
import pytest
import torch
from skimage.data import astronaut

from calibration.gates import GATES, MIN_INT8_SHARE
from export import shipped_graphs
from export.parity.divergence import first_divergence
from export.simulators.coreml import read_package
from export.targets.tflite import has_gpu
from relight import Relighter, shipped
from relight.networks.checkpoint import save_checkpoint
from relight.networks.config import NetworkConfig
from relight.networks.network import RelightNetwork
from runtimes.bundle import Bundle
from runtimes.cuda import gpu_name
from runtimes.manifest import Precision, Target
from runtimes.runner import BackendError

TARGETS, PRECISIONS = get_args(Target), get_args(Precision)


@pytest.mark.parametrize(("target", "precision"), list(product(TARGETS, PRECISIONS)))
def test_mobile_passes_everywhere(dist, target, precision):
    manifest = Bundle.load(dist / f"mobile-{target}-{precision}").manifest
    measured = [it for it in manifest.parity if it.evidence != "built only"]
    assert measured
    for result in measured:
        assert result.mean_psnr >= GATES[precision].mean_psnr
        assert result.worst_psnr >= GATES[precision].worst_psnr
    if precision == "int8":
        assert manifest.quantisation.int8_share >= MIN_INT8_SHARE


@pytest.mark.parametrize("target", ["onnx", "tflite", "coreml"])
def test_each_lower_precision_is_a_smaller_file(report, target):
    fp32, fp16, int8 = (report[f"mobile-{target}-{it}"]["model_bytes"] for it in PRECISIONS)
    assert int8 < 0.8 * fp16 < 0.8 * 0.6 * fp32


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("target", "backend", "present", "absence"),
    [
        ("tflite", "LiteRT GPU", has_gpu, "LiteRT finds no GPU (docs/parity.md sets up lavapipe)"),
        ("tensorrt", "TensorRT", gpu_name, "there is no NVIDIA GPU"),
        ("coreml", "Core ML", lambda: sys.platform == "darwin", "Core ML runs only on macOS"),
    ],
)
def test_real_hardware_is_used_where_present(report, target, backend, present, absence, precision):
    result = report[f"mobile-{target}-{precision}"]
    ran = [it for it in result["checks"] if backend in it["backend"] and it["evidence"] == "run"]
    if not present():
        assert result["skipped"] and not ran
        pytest.skip(absence)
    assert ran and not ran[0]["misses"]


def test_int8_onnx_is_unsigned_so_that_no_x86_cpu_overflows(dist):
    graph = onnx.load(dist / "mobile-onnx-int8/relight.onnx").graph
    kernels = {it.data_type for it in graph.initializer if len(it.dims) == 4}
    assert onnx.TensorProto.UINT8 in kernels
    assert onnx.TensorProto.INT8 not in kernels


def test_a_tensorrt_bundle_holds_an_engine_its_onnx_and_how_it_was_checked(dist):
    bundle = Bundle.load(dist / "mobile-tensorrt-fp16")
    assert {"relight.engine", "relight.onnx"} <= set(bundle.manifest.files)
    assert bundle.model_bytes() > 1e6
    evidence = {it.backend: it.evidence for it in bundle.manifest.parity}
    assert evidence[bundle.manifest.engine.library] == ("run" if gpu_name() else "built only")


def test_a_core_ml_package_takes_an_image_and_describes_itself(dist):
    description, _ = read_package(dist / "mobile-coreml-fp16/relight.mlpackage")
    assert description.input[0].type.imageType.width == 256
    assert all(it.shortDescription for it in (*description.input, *description.output))
    assert description.metadata.shortDescription


@pytest.mark.skipif(sys.platform == "darwin", reason="Core ML runs here")
def test_core_ml_says_why_it_cannot_run(dist):
    with pytest.raises(BackendError, match="only on macOS"):
        Relighter(dist / "mobile-coreml-fp16")


@pytest.mark.parametrize("name", ["mobile-onnx-fp32", "mobile-tflite-fp32"])
def test_a_bundle_relights_a_photo_as_the_shipped_model_does(dist, name):
    expected = Relighter("mobile").relight(astronaut()).astype(int)
    assert np.abs(Relighter(dist / name).relight(astronaut()) - expected).max() <= 1


def test_threads_share_litert_buffers_safely(dist):
    network = shipped.open_network(dist / "mobile-tflite-fp32")
    encoding = network.encode(np.full((1, 3, 256, 256), 0.5, np.float32))
    lights = np.random.default_rng(0).random((16, 1, 4), np.float32)
    expected = [network.shade(encoding, light) for light in lights]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda light: network.shade(encoding, light), lights))
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("target", TARGETS)
def test_no_layer_of_a_sound_bundle_is_blamed(dist, make_builder, target):
    reference = make_builder("mobile").reference
    bundle = Bundle.load(dist / f"mobile-{target}-fp32")
    assert first_divergence(bundle, reference, reference.cases[0]).startswith("no one layer")


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_full_passes_at_its_real_size(make_builder, tmp_path, precision):
    assert not make_builder("full").build("onnx", precision, tmp_path / "full").failures


@pytest.fixture(scope="module")
def own_builder(tmp_path_factory, make_builder):
    """A user's own network with attention, split, at a size that is no power of two."""
    torch.manual_seed(0)
    network = RelightNetwork(NetworkConfig(architecture="full", size=64, attention_levels=(2,)))
    network(torch.rand(8, 3, 64, 64), torch.rand(8, 4))  # Gives the batch norms statistics.
    path = tmp_path_factory.mktemp("own") / "own.safetensors"
    save_checkpoint(network, path)
    builder = make_builder(path, 96, split=True)
    del builder.calibration.samples[16:]
    return builder


@pytest.mark.parametrize("target", TARGETS)
def test_attention_exports_split_and_in_int8(own_builder, tmp_path, target):
    assert not own_builder.build(target, "int8", tmp_path / "own").failures
    manifest = Bundle.load(tmp_path / "own").manifest
    assert list(manifest.graphs) == ["encode", "shade"]
    assert [it.name for it in manifest.inputs] == ["image", "light"]


def test_regenerated_graphs_fill_and_run_like_the_committed_ones(tmp_path, monkeypatch):
    image, light = np.full((1, 3, 256, 256), 0.4, np.float32), np.ones((1, 4), np.float32)
    committed = shipped.open_network("mobile")
    for module in (shipped, shipped_graphs):
        monkeypatch.setattr(module, "GRAPHS", tmp_path)
    shipped_graphs.write_shipped_graphs("mobile")
    maps = [it.shade(it.encode(image), light) for it in (committed, shipped.open_network("mobile"))]
    np.testing.assert_allclose(*maps, atol=1e-5)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 100_000
