from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from calibration import trials
from calibration.gates import GATES, MIN_INT8_SHARE, Gate
from calibration.graph import trace
from calibration.observe import examples, final_image
from calibration.planner import make_plan
from calibration.quantise import Scheme, activation_grid, quantise, round_activation
from calibration.ranges import least_error_range, percentile_range
from calibration.sensitivity import sensitivities
from calibration.sets import DEFAULT_CALIBRATION, read_set
from relight.networks.checkpoint import load_checkpoint

SIZE = 64


@pytest.fixture(scope="module")
def graph():
    return trace(load_checkpoint("mobile"), SIZE)


@pytest.fixture(scope="module")
def calibration():
    whole = read_set(DEFAULT_CALIBRATION)
    return replace(whole, samples=whole.samples[:12])


def plan_for(gate, graph, calibration, method="error"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(GATES, "int8", Gate(gate, -100, 1))
        patch.setattr(trials, "_MARGIN_DB", 0)
        return make_plan(graph, SIZE, calibration, method)


def errors(graph, plan, calibration, scheme=Scheme.INTEGER):
    rounded = quantise(graph, plan, scheme)
    return np.array(
        [
            float(
                (
                    final_image(rounded(it.image, it.light), it)
                    - final_image(graph(it.image, it.light), it)
                )
                .square()
                .mean()
            )
            for it in examples(calibration, SIZE)
        ]
    )


def mean_psnr(graph, plan, calibration):
    return min(-10 * np.log10(errors(graph, plan, calibration, it)).mean() for it in Scheme)


def test_only_as_many_layers_stay_float_as_the_gate_needs(graph, calibration):
    easy, hopeless = (plan_for(gate, graph, calibration) for gate in (0, 150))
    assert not easy.float_layers
    assert hopeless.int8_share >= MIN_INT8_SHARE
    least, most = (mean_psnr(graph, plan, calibration) for plan in (easy, hopeless))
    between = plan_for((least + most) / 2, graph, calibration)
    assert 0 < len(between.float_layers) <= len(hopeless.float_layers)
    assert mean_psnr(graph, between, calibration) >= (least + most) / 2 > least


def test_estimated_sensitivity_ranks_layers_as_trying_each_one_does(graph, calibration):
    plan = plan_for(0, graph, calibration)
    # Each repeat draws new random signs, so the estimate settles on what it converges to.
    estimated = sensitivities(graph, examples(calibration, SIZE) * 10, plan)
    tried = [
        errors(graph, replace(plan, int8_layers=[layer]), calibration).mean()
        for layer in plan.int8_layers
    ]
    assert spearmanr(list(estimated.values()), tried).statistic > 0.8


def test_the_other_methods_tighten_min_max(graph, calibration):
    widest = plan_for(0, graph, calibration, "minmax")
    for method in ("percentile", "error"):
        plan = plan_for(0, graph, calibration, method)
        for name, (low, high) in plan.ranges.items():
            assert (
                widest.ranges[name][0] - 1e-5 <= low <= 0 <= high <= widest.ranges[name][1] + 1e-5
            )
        assert plan.ranges != widest.ranges
        assert mean_psnr(graph, plan, calibration) > GATES["int8"].mean_psnr


@pytest.mark.parametrize("choose", [percentile_range, least_error_range])
def test_one_outlier_does_not_set_the_range(choose):
    histogram = torch.zeros(1000, dtype=torch.float64)
    histogram[:200], histogram[-1] = 1e6, 1
    low, high = choose(histogram, (0.0, 10.0))
    assert low == 0
    assert 1.9 < high < 2.3


@pytest.mark.parametrize("scheme", Scheme)
def test_any_grid_holds_zero_exactly_and_its_range_to_a_step(scheme):
    for low, high in np.random.default_rng(0).lognormal(0, 2, (100, 2)) * (-1, 1):
        scale, zero = activation_grid((low, high), scheme)
        values = torch.tensor([0, low, high, high / 3], dtype=torch.float32)
        rounded = round_activation(values, (low, high), scheme)
        assert rounded[0] == 0
        assert (rounded - values).abs().max() <= scale
        assert zero == 0 or scheme is Scheme.INTEGER
        assert np.float16(scale) == scale
