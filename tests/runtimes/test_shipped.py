"""The weightless graphs, once filled, must be the checkpoints."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from relight import shipped
from relight.errors import CheckpointError
from relight.networks.checkpoint import load_checkpoint, load_network, save_checkpoint
from relight.networks.config import MOBILE
from relight.networks.network import RelightNetwork
from relight.weights import RELIGHTERS
from runtimes.bundle import BundleError
from runtimes.compare import psnr

STALE = "the graphs differ from the network: run python -m export.shipped_graphs"


def assert_matches(network, expected):
    image = np.random.default_rng(0).random((1, 3, network.size, network.size), np.float32)
    encoding = network.encode(image)
    for light in np.float32(
        [[[0.6, 0.7, 0.3, 1]], [[-1.5, -0.9, 1.2, 3]], [[0.1, 0.2, -0.1, 0.1]]]
    ):
        with torch.no_grad():
            wanted = expected(torch.from_numpy(image), torch.from_numpy(light))
        for actual, maps in zip(network.shade(encoding, light), wanted, strict=False):
            assert psnr(actual, maps.numpy()) > 90, STALE


@pytest.mark.parametrize("model", RELIGHTERS)
def test_a_shipped_model_matches_its_checkpoint(model):
    assert_matches(shipped.open_network(model), load_checkpoint(model))


def test_the_shipped_estimator_matches_its_checkpoint():
    estimator = shipped.open_estimator()
    image = np.random.default_rng(0).random((1, 3, estimator.size, estimator.size), np.float32)
    with torch.no_grad():
        expected = load_network("estimator")(torch.from_numpy(image))[0].numpy()
    assert estimator(image).shape == (3, 32, 64)
    assert psnr(estimator(image), expected) > 90, STALE


def test_a_model_of_the_other_kind_is_refused():
    with pytest.raises(BundleError, match="estimator estimates light, and does not relight"):
        shipped.open_network("estimator")
    with pytest.raises(BundleError, match="mobile relights, and does not estimate light"):
        shipped.open_estimator("mobile")


def test_new_weights_need_no_new_graphs(tmp_path, monkeypatch):
    torch.manual_seed(0)
    save_checkpoint(RelightNetwork(MOBILE), tmp_path / "new")
    monkeypatch.setattr(shipped, "checkpoint_path", lambda model: tmp_path / "new")
    assert_matches(shipped.open_network("mobile"), load_checkpoint(tmp_path / "new"))


def test_a_new_config_asks_for_new_graphs(tmp_path, monkeypatch):
    save_checkpoint(RelightNetwork(MOBILE.model_copy(update={"size": 64})), tmp_path / "new")
    monkeypatch.setattr(shipped, "checkpoint_path", lambda model: tmp_path / "new")
    with pytest.raises(CheckpointError, match=r"export\.shipped_graphs"):
        shipped.open_network("mobile")


def test_an_unknown_model_lists_the_choices():
    with pytest.raises(BundleError, match="fulll is not `full`, `mobile` or a folder"):
        shipped.open_network("fulll")


def test_opening_imports_no_torch_and_turns_telemetry_off():
    code = (
        "import os, sys; from relight.shipped import *; open_network('mobile'); open_estimator();"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False 1\n"
