import json

import numpy as np
import pytest
from PIL import Image

from relight import Light, Relighter
from relight.errors import DatasetError
from relight.evaluation.command import evaluate
from relight.evaluation.metrics import Lpips, measure, shadow_edges
from relight.training.perceptual import VggFeatures
from relight.weights import checkpoint_path


def figures(folder, out, model="mobile"):
    evaluate(folder, str(model), out / "figures.json", out / "sheet.png", lpips=False)
    rows = json.loads((out / "figures.json").read_text())["figures"]
    return {(row["result"], row["region"], row["group"]): row for row in rows}


@pytest.mark.parametrize("model", ["full", "mobile"])
def test_the_shipped_weights_beat_doing_nothing(dataset, tmp_path, model):
    rows = figures(dataset.folder, tmp_path, model)
    assert rows["relit", "mask", "all"]["mse"] < rows["unchanged", "mask", "all"]["mse"] / 3
    assert Image.open(tmp_path / "sheet.png").size == (9 * 256, 256)


def test_a_checkpoint_scores_as_its_graph_does(dataset, tmp_path):
    graph, checkpoint = (
        figures(dataset.folder, tmp_path, model)["relit", "mask", "all"]["mse"]
        for model in ("mobile", checkpoint_path("mobile"))
    )
    assert checkpoint == pytest.approx(graph, rel=1e-3)


def test_a_users_pairs_are_measured_by_group(tmp_path, headshot):
    Image.fromarray(headshot).save(tmp_path / "in.png")
    Image.fromarray(Relighter("mobile").relight(headshot, Light(50, 10), 0)).save(
        tmp_path / "to.png"
    )
    pair = {"input": "in.png", "target": "to.png", "elevation": 10}
    pairs = [pair | {"azimuth": 50, "group": "[/right]"}, pair | {"azimuth": -50, "group": "wrong"}]
    (tmp_path / "pairs.json").write_text(json.dumps({"pairs": pairs}))
    rows = figures(tmp_path, tmp_path)
    assert rows["relit", "frame", "[/right]"]["mse"] == 0
    assert rows["relit", "frame", "wrong"]["mse"] > 0.005


def test_a_mistake_in_the_listing_is_named(tmp_path):
    (tmp_path / "pairs.json").write_text('{"pairs": [{"input": "a.png", "target": "b.png"}]}')
    with pytest.raises(DatasetError, match=r"pairs\.0\.azimuth"):
        figures(tmp_path, tmp_path)


def test_hue_wraps_around_red():
    orange, purple = (np.full((16, 16, 3), rgb, np.uint8) for rgb in ((200, 20, 0), (200, 0, 20)))
    everywhere = np.ones((16, 16), bool)
    errors = measure(orange, purple, {"frame": everywhere}, everywhere, None)["frame"]
    assert errors["hue_mse"] == pytest.approx((12 / 360) ** 2, rel=0.01)


def test_the_edge_band_follows_a_shadow_and_not_the_texture():
    image = np.random.default_rng(0).integers(120, 250, (200, 200, 3), np.uint8)
    target = image // np.where(np.arange(200) < 100, 1, 8)[:, None].astype(np.uint8)
    band = shadow_edges(image, target)
    assert band[:, 100].all()
    assert not band[:, :94].any()
    assert not band[:, 106:].any()


def test_lpips_is_zero_only_where_pictures_agree(monkeypatch, headshot):
    monkeypatch.setattr(VggFeatures, "pretrained", lambda: VggFeatures(outputs=1))
    lpips, picture = Lpips(), headshot[::4, ::4].copy()
    assert lpips(picture, picture).max() < 1e-9 < lpips(picture, picture // 2).mean()
