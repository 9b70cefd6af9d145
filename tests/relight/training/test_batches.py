import shutil
import time
from types import SimpleNamespace

import pytest
import torch

from relight.networks.network import Maps
from relight.stage.dataset import Dataset
from relight.training.batches import mix_batch
from relight.training.camera import jpeg
from relight.training.consistency import ConsistencyBatches
from relight.training.critic import Critic
from relight.training.dice import Dice
from relight.training.framing import coordinates, reframe
from relight.training.losses import picture_terms
from relight.training.pool import People
from relight.training.recipe import load_recipe

CPU = torch.device("cpu")


def small(name, batch=6):
    recipe = load_recipe(name, batch=batch)
    return recipe.model_copy(update={"network": recipe.network.model_copy(update={"size": 64})})


@pytest.fixture(scope="module")
def people(dataset):
    people = People(dataset, "train", 64, 0.1, CPU)
    people.environments = torch.ones(1, 32, 64, 3)
    people.environments[0, 8, 10] = 3000
    return people


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["mobile", "paper"])
def test_a_seed_gives_one_batch_of_valid_pictures(people, name, seed):
    batches = []
    for _ in range(2):
        torch.manual_seed(seed)
        batches.append(mix_batch(people, small(name)))
    torch.testing.assert_close(*batches, atol=0, rtol=0)
    batch = batches[0]
    assert 0 <= batch.photo.min() < batch.photo.max() <= 1
    assert batch.targets.min() >= 0
    assert (batch.weight.flatten(1).amax(1) > 0.5).all()


def test_a_light_turns_and_flips_with_its_picture():
    torch.manual_seed(0)
    x, down = coordinates(64, CPU)
    toward_the_light = (0.8 * x - 0.6 * down).expand(64, 1, 64, 64)
    lights = torch.tensor([0.8, 0.3, 0.6]).expand(64, 1, 3)
    crops, turned, _ = reframe(toward_the_light, lights, 64, Dice(64, CPU))
    middle = crops[:, 0, 16:48, 16:48]
    slope = torch.stack([middle.diff(dim=2).mean((1, 2)), -middle.diff(dim=1).mean((1, 2))], 1)
    assert torch.cosine_similarity(slope, turned[:, 0, ::2]).min() > 0.99
    assert (turned[:, 0, 0] < 0).any()


def test_a_real_portraits_target_is_bright_toward_its_light(people):
    torch.manual_seed(0)
    portraits = torch.tensor([128, 128, 128, 255, 0], dtype=torch.uint8)[:, None, None]
    recipe = small("mobile-consistency", batch=48)
    teacher = SimpleNamespace(encode=lambda photo: None, shade=lit_from_its_side)
    batch = ConsistencyBatches(teacher, portraits.expand(1, 5, 64, 64), people, recipe, False)()
    left, right = batch.targets[:24, :, :, 24:40, 24:40].chunk(2, 4)
    toward_right = batch.lights[:24, :, 0]
    agrees = (right - left).mean((2, 3, 4)) * toward_right > 0
    assert agrees[toward_right.abs() > 0.2].all()


def lit_from_its_side(encoding, lights):
    across = coordinates(32, CPU)[0].expand(3, 32, 32)
    gain = 1 + 0.5 * across * lights[:, 0, None, None, None]
    return Maps(gain, 0 * gain)


def test_jpeg_loses_a_little():
    torch.manual_seed(0)
    dice = Dice(8, CPU)
    photo = 0.5 + 0.1 * dice.field(3, 8, 64)
    assert 1e-4 < (jpeg(photo, dice) - photo).abs().mean() < 0.01


def test_true_maps_cost_nothing_and_wrong_ones_do(people):
    torch.manual_seed(0)
    batch = mix_batch(people, small("mobile"))
    batch = batch._replace(targets=0.5 * batch.photo[:, None].expand_as(batch.targets))
    gain = torch.full((24, 3, 32, 32), 0.5)
    right = picture_terms(batch, Maps(gain, 0 * gain), 0.02)
    wrong = picture_terms(batch, Maps(gain + 0.3 * torch.rand_like(gain), 0.1 * gain), 0.02)
    assert all(abs(right[name]) < 1e-3 < wrong[name] for name in right)


def test_each_adversarial_term_trains_only_its_own_side():
    critic = Critic(small("mobile").network)
    relit = torch.rand(1, 3, 64, 64, requires_grad=True)
    terms, weight = critic(relit, torch.rand(1, 3, 64, 64)), next(critic.parameters())
    reached = {
        name: [
            one is not None for one in torch.autograd.grad(term, [relit, weight], allow_unused=True)
        ]
        for name, term in terms.items()
    }
    assert reached == {"adversarial": [True, False], "critic": [False, True]}


def test_people_rendered_during_a_run_join_it(dataset, tmp_path):
    growing = Dataset.open(shutil.copytree(dataset.folder, tmp_path / "data"))
    growing.path(3).unlink()
    with People(growing, "train", 64, 0.1, CPU) as people:
        assert len(people) == 2
        shutil.copy(dataset.path(3), tmp_path / "late")
        (tmp_path / "late").rename(growing.path(3))
        for _ in range(300):
            people.refresh()
            if len(people) == 3:
                break
            time.sleep(0.1)
    assert people.count == 3
