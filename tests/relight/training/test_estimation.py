import numpy as np
import pytest
import torch

from relight.errors import RecipeError
from relight.estimation import sphere
from relight.training.dice import Dice
from relight.training.estimation.batches import RealPairs, mix_lit_batch
from relight.training.estimation.objective import decode, encode
from relight.training.estimation.scenes import Scenes, as_maps
from relight.training.pool import People
from relight.training.recipe import load_recipe
from relight.training.tasks import Machine, Sources, build_task

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def people(dataset):
    return People(dataset, "train", 128, None, CPU)


@pytest.fixture(scope="module")
def sunny():
    radiance = np.full((32, 64, 3), 0.05)
    radiance[12:14, 40:42] = 200
    return as_maps([radiance])


def keys(maps):
    return np.array([sphere.key_light(one)[0] for one in maps.permute(0, 2, 3, 1).numpy()])


def test_the_bright_side_of_a_face_is_where_its_map_says(people, sunny):
    torch.manual_seed(0)
    batch = mix_lit_batch(people, load_recipe("estimator", batch=96), sunny)
    left, right = (half.mean((1, 2, 3)) for half in batch.crops[..., 44:84, 44:84].chunk(2, 3))
    assert np.corrcoef((right - left) / (right + left), keys(batch.maps)[:, 0])[0, 1] > 0.7


def test_a_turned_maps_sun_is_a_rendered_light_and_keeps_its_energy(people, sunny):
    torch.manual_seed(0)
    scenes, chosen = Scenes(people), torch.arange(12) % 3
    maps = scenes.aligned(chosen, sunny.expand(12, -1, -1, -1), Dice(12, CPU))
    weights = scenes.weights_for(chosen, maps)
    used = people.positions[chosen, weights.sum(2).argmax(1)].numpy()
    assert np.median([*map(sphere.degrees_between, used, keys(maps))]) < 3
    energy = maps.flatten(2) @ scenes.texels.areas
    torch.testing.assert_close(weights.sum(1), energy, rtol=0.15, atol=0)


def test_consistency_undoes_each_views_flip_and_tint(dataset, sunny):
    torch.manual_seed(0)
    recipe = load_recipe("estimator-consistency", batch=32)
    objective = build_task(recipe, Sources(dataset.folder), CPU, Machine()).objective
    views = RealPairs([torch.full((5, 3, 128, 128), 99, dtype=torch.uint8)], recipe, CPU)()
    unmoved = sunny.expand(16, -1, -1, -1)
    right = objective._texels.turned(unmoved, views.turns) * views.casts
    assert objective._disagreement(decode(encode(right)), views) < 0.02
    assert objective._disagreement(unmoved, views) > 0.2
    assert not any(p.requires_grad for p in objective.network.colour_regressor.parameters())


def test_each_colour_term_trains_only_its_own_side(people, dataset):
    task = build_task(load_recipe("estimator", batch=2), Sources(dataset.folder), CPU, Machine())
    terms, network = task.objective.terms(task.mix(people)), task.objective.network
    sides = [network.head.weight, network.colour_regressor[0].weight]
    for name, expected in (("colour", [True, False]), ("regressor", [False, True])):
        gradients = torch.autograd.grad(terms[name], sides, allow_unused=True)
        assert [one is not None for one in gradients] == expected


def test_a_relighter_cannot_start_an_estimators_run(dataset):
    with pytest.raises(RecipeError, match="not the network"):
        build_task(load_recipe("estimator"), Sources(dataset.folder, "mobile"), CPU, Machine())
