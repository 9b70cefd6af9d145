"""The light estimator goes through the relighters' exporters, and is judged on the light."""

import json
from dataclasses import astuple, replace
from functools import partial
from itertools import product
from typing import get_args

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from calibration.gates import LIGHT_GATES, MIN_INT8_SHARE
from calibration.light_difference import light_difference
from export.parity import light
from export.parity.cases import probe_cases
from export.parity.criteria import all_misses
from relight import Relighter
from relight.contract import ENVIRONMENT_FLOOR, ENVIRONMENT_SHAPE
from relight.networks.checkpoint import load_network, save_checkpoint
from relight.shipped import open_estimator
from runtimes.bundle import Bundle, BundleError
from runtimes.manifest import Precision, Target
from runtimes.replay import read_reference, replay, replay_misses
from runtimes.runner import run_in_order


@pytest.fixture(scope="module")
def estimators(tmp_path_factory, commands):
    out = tmp_path_factory.mktemp("estimators")
    options = ("--target", "all", "--precision", "all", "--model", "estimator", "--faces", "3")
    assert commands.export(*options, "--out", out) is None
    return out


@pytest.mark.parametrize(
    ("target", "precision"), list(product(get_args(Target), get_args(Precision)))
)
def test_it_passes_everywhere(estimators, target, precision):
    manifest = Bundle.load(estimators / f"estimator-{target}-{precision}").manifest
    assert [it.name for it in (*manifest.inputs, *manifest.outputs)] == ["image", "environment"]
    measured = [it for it in manifest.parity if it.evidence != "built only"]
    assert measured
    for result in measured:
        assert result.worst_key_degrees <= LIGHT_GATES[precision].key_degrees
        assert result.worst_sphere_percent <= LIGHT_GATES[precision].sphere_percent
    if precision == "int8":
        assert manifest.quantisation.int8_share >= MIN_INT8_SHARE


def test_the_colour_regressor_stays_behind(estimators):
    graph = onnx.load(estimators / "estimator-onnx-fp32/estimate.onnx").graph
    assert "head.weight" in [it.name for it in graph.initializer]
    regressor = load_network("estimator").colour_regressor.state_dict(prefix="colour_regressor.")
    assert regressor and not regressor.keys() & {it.name for it in graph.initializer}


@pytest.mark.parametrize("name", ["estimator-onnx-fp32", "estimator-tflite-fp32"])
def test_a_bundle_replays_and_estimates_as_the_shipped_model_does(estimators, name):
    bundle = Bundle.load(estimators / name)
    scores = replay(bundle, partial(run_in_order, bundle.open()))
    assert list(scores) == ["environment"] and not replay_misses(bundle.manifest, scores)
    image = read_reference(bundle, "portrait", bundle.manifest.inputs)["image"]
    actual, expected = open_estimator(bundle.folder)(image), open_estimator()(image)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_a_bundle_of_the_other_kind_is_refused(estimators, dist):
    with pytest.raises(BundleError, match="estimates light, and does not relight"):
        Relighter(estimators / "estimator-onnx-fp32")
    with pytest.raises(BundleError, match="relights, and does not estimate light"):
        open_estimator(dist / "mobile-onnx-fp32")


def test_one_report_holds_both_kinds(estimators, dist, commands, tmp_path, capsys):
    bundles = estimators / "estimator-onnx-int8", dist / "mobile-onnx-fp32"
    reports = "--json", tmp_path / "r.json", "--html", tmp_path / "r.html"
    assert commands.parity(*bundles, "--faces", "1", *reports) is None
    page = (tmp_path / "r.html").read_text()
    assert all("sphere %" in text and "SSIM" in text for text in (capsys.readouterr().out, page))
    assert page.count('alt="Difference"') == 2
    estimator, relighter = json.loads((tmp_path / "r.json").read_text())["bundles"]
    assert 0 < estimator["checks"][0]["portraits"]["worst_key_degrees"] <= 3
    assert relighter["checks"][0]["portraits"]["worst_psnr"] >= 80
    assert "degrees" not in (bundles[1] / "manifest.json").read_text()


def test_own_weights_export_and_a_damaged_layer_is_named(commands, tmp_path):
    network, own = load_network("estimator").requires_grad_(False), tmp_path / "own.safetensors"
    network.head.bias += 0.1
    save_checkpoint(network, own)
    options = ("--model", own, "--faces", "1")
    assert commands.export("--target", "onnx", *options, "--out", tmp_path) is None
    bundle = Bundle.load(tmp_path / "own-onnx-fp32")
    model = onnx.load(bundle.folder / "estimate.onnx")
    weight = next(it for it in model.graph.initializer if it.name == "coarse.0.weight")
    weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight)[..., ::-1], weight.name))
    onnx.save(model, bundle.folder / "estimate.onnx")
    Bundle.seal(bundle.folder, bundle.manifest)
    error = commands.parity(bundle.folder, *options)
    assert "the key light is off by" in error
    assert "the first layer that diverges is coarse.0 " in error


def test_it_is_timed_as_shipped_as_a_bundle_and_in_pytorch(estimators, commands, tmp_path):
    models = ("estimator", estimators / "estimator-onnx-int8", "--eager", "estimator")
    options = ("--threads", "1", "--runs", "2", "--json", tmp_path / "b.json")
    assert commands.bench(*models, *options, "--html", tmp_path / "b.html") is None
    rows = json.loads((tmp_path / "b.json").read_text())["rows"]
    assert all(row["median_ms"] > 0 for row in rows)
    assert rows[-1]["backend"] == "PyTorch eager"
    assert next(row for row in rows if row["name"] == "estimator-onnx-int8")["passed"]


@pytest.mark.parametrize("option", [["--split"], ["--size", "128"], ["--app", "."]])
def test_a_relighters_options_are_refused(commands, tmp_path, option):
    error = commands.export("--target", "onnx", "--model", "estimator", *option, "--out", tmp_path)
    assert f"{option[0]} is not for an estimator" in error
    assert not list(tmp_path.iterdir())


def lamp(column=2, brightness=1.0):
    """An estimate of one light on the horizon. A column is 5.625 degrees."""
    radiance = np.zeros((1, 3, *ENVIRONMENT_SHAPE), np.float32)
    radiance[..., 15:17, column] = 100 * brightness
    return np.log(radiance + ENVIRONMENT_FLOOR)


def test_the_measures_are_degrees_and_per_cent():
    assert light_difference(lamp(4), lamp()).key_degrees == pytest.approx(11.25, abs=1)
    assert light_difference(lamp(brightness=1.02), lamp()) == pytest.approx((0, 2), abs=0.01)


def misses(precision, portrait, probe):
    """One portrait among many exact ones, and one probe."""
    black = probe_cases(64, None)[0]
    face = replace(black, skin_tone="dark")

    def score(case, estimate):
        return light.score(case, {"environment": estimate}, {"environment": lamp()})

    summary = light.summarise([score(face, lamp())] * 99 + [score(face, portrait)])
    return all_misses(light, summary, [score(black, probe)], precision)


def test_the_worst_portrait_decides():
    assert not misses("fp32", lamp(), probe=lamp(30))
    assert not misses("int8", lamp(brightness=1.02), lamp())
    assert misses("fp16", lamp(brightness=1.02), lamp()) == [
        "the diffuse sphere is off by 2% at worst, beyond 1"
    ]
    assert misses("int8", lamp(3), lamp())[0].startswith("the key light is off by")


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_one_value_that_is_not_finite_fails(value):
    broken = lamp()
    broken[0, 0, 0, 32] = value
    assert misses("int8", broken, lamp())[0] == "1 values are not finite"
    assert misses("int8", lamp(), broken) == ["1 values are not finite"]


def test_the_gates_stand():
    gates = {name: astuple(gate) for name, gate in LIGHT_GATES.items()}
    assert gates == {"fp32": (0.01, 0.01), "fp16": (1, 1), "int8": (3, 3)}
