import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from relight.errors import CheckpointError, RecipeError
from relight.networks.checkpoint import load_network
from relight.training.command import train
from relight.training.loop import Trainer
from relight.training.perceptual import VggFeatures
from relight.training.recipe import load_recipe, shipped_recipes
from relight.training.tasks import Machine, Sources

COMMAND = [sys.executable, "-c", "import relight.cli; relight.cli.main()", "train"]


@pytest.fixture
def small(tmp_path):
    def write(name, steps=2):
        path = tmp_path / "small.toml"
        schedule = f"[schedule]\nsteps = {steps}\nbatch = 2\n"
        size = 128 if name.startswith("estimator") else 64
        path.write_text(f'extends = "{name}"\n[network]\nsize = {size}\n{schedule}')
        return str(path)

    return write


def weights(folder):
    return load_network(folder / "model.safetensors").state_dict()


def curve(folder, name):
    return EventAccumulator(str(folder)).Reload().Scalars(name)


@pytest.mark.parametrize("name", shipped_recipes())
def test_every_recipe_trains(name, small, dataset, headshot, tmp_path, monkeypatch):
    monkeypatch.setattr(VggFeatures, "pretrained", lambda: VggFeatures(((2,),) * 5, 8))
    Image.fromarray(headshot).save(tmp_path / "me.png")
    recipe = load_recipe(small(name))
    start = recipe.network.architecture if "consistency" in name or recipe.fine_tuning else None
    trainer = Trainer(recipe, Sources(dataset.folder, start, tmp_path), tmp_path / "run", Machine())
    before = trainer.objective.network.head.weight.detach().clone()
    trainer.run()
    assert not torch.equal(trainer.objective.network.head.weight, before)
    assert all(tensor.isfinite().all() for tensor in weights(tmp_path / "run").values())
    assert (tmp_path / "run/samples.png").is_file()


def test_the_loss_falls(small, dataset, tmp_path):
    losses = []
    for steps in (1, 160):
        train(small("mobile", steps), dataset.folder, tmp_path / str(steps), batch=4)
        losses.append(curve(tmp_path / str(steps), "validation/total")[-1].value)
    assert losses[1] < 0.8 * losses[0]


def test_a_killed_run_resumes_to_the_same_weights(small, dataset, tmp_path):
    def command(out):
        return [*COMMAND, small("mobile", 12), "--data", dataset.folder, "-o", tmp_path / out]

    subprocess.run(command("whole"), check=True)
    with subprocess.Popen([*command("killed"), "--save-seconds", "0"]) as run:
        while not (tmp_path / "killed/state.pt").exists() and run.poll() is None:
            time.sleep(0.01)
        run.kill()
    assert 0 < torch.load(tmp_path / "killed/state.pt")["clock"]["step"] < 12
    subprocess.run(command("killed"), check=True)
    torch.testing.assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"))


def test_a_state_resumes_when_its_recipe_leaves_keys_out(small, dataset, tmp_path):
    train(small("mobile"), dataset.folder, tmp_path)
    state = torch.load(tmp_path / "state.pt")
    sections = ("format_version", "seed", "network", "schedule", "augmentation", "losses")
    state["recipe"] = {name: state["recipe"][name] for name in sections} | {"consistency": None}
    del state["recipe"]["augmentation"]["grey_odds"]
    torch.save(state, tmp_path / "state.pt")
    train(small("mobile", 3), dataset.folder, tmp_path)
    assert torch.load(tmp_path / "state.pt")["clock"]["step"] == 3


def test_two_processes_train_one_network(small, dataset, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    group |= {"ACCELERATE_USE_CPU": "1", "OMP_NUM_THREADS": "1", "LOCAL_WORLD_SIZE": "2"}
    command = [*COMMAND, small("mobile", 3), "--data", dataset.folder, "-o", tmp_path / "two"]
    runs = [
        subprocess.Popen(command, env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    assert [run.wait(180) for run in runs] == [0, 0]
    train(small("mobile", 3), dataset.folder, tmp_path / "one")
    one, two = (weights(tmp_path / name)["head.weight"] for name in ("one", "two"))
    assert 0 < (one - two).abs().max() < 0.05


def test_a_run_never_replaces_another(small, dataset, tmp_path):
    train(small("mobile"), dataset.folder, tmp_path)
    before = (tmp_path / "model.safetensors").read_bytes()
    with pytest.raises(RecipeError, match="another recipe"):
        train(small("mobile"), dataset.folder, tmp_path, batch=3)
    (tmp_path / "state.pt").write_bytes((tmp_path / "state.pt").read_bytes()[:999])
    with pytest.raises(CheckpointError, match="not a whole"):
        train(small("mobile"), dataset.folder, tmp_path)
    (tmp_path / "state.pt").unlink()
    with pytest.raises(CheckpointError, match="would replace"):
        train(small("mobile"), dataset.folder, tmp_path)
    assert (tmp_path / "model.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "mobile"\n[schedule]\nstep = 3', "schedule.step"),
        ('extends = "mobile"\n[network]\nsize = 100', "multiple of 32"),
        ('extends = "mobile"\n[losses]\nedges = nan', "finite"),
        ('extends = "mobile"\nformat_version = 2', "format_version"),
        ('extends = "mobile"\n[estimation]\ncolour = 1', "architecture estimator"),
        ('extends = "nothing"', "extends must be one of"),
        ("steps: 3", "not TOML"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(RecipeError, match=message):
        load_recipe(str(tmp_path / "mine.toml"))
