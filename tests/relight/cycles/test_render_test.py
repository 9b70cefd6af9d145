import os
import sys
from pathlib import Path

import numpy as np
import pytest

from relight.cycles.command import render_test
from relight.cycles.protocol import protocol_lights, render_subject, write_pairs
from relight.cycles.scenes import person_scene, scan_scene
from relight.errors import DatasetError
from relight.evaluation.pairs import read_pairs
from relight.stage.capture import draw_person
from relight.stage.renderer import Renderer
from relight.stage.rig import POINT_RADIUS
from runtimes.compare import psnr

LIGHTS = np.float32([[0.8, 0.5, 0.3], [-0.5, 1.5, -0.5]])


def test_twelve_lights_lie_on_each_of_the_papers_planes():
    lights = protocol_lights(12).reshape(6, 12, 3)
    np.testing.assert_allclose(lights[:3, :, 1].T, [[0.4, 1, 1.5]] * 12)
    np.testing.assert_allclose(lights[3:, :, 2].T, [[-1.5, 0.75, 1.5]] * 12)
    assert (lights[..., 1] > 0).all()


def test_written_pairs_read_back_with_their_lights(tmp_path):
    pictures = np.ones((4, 32, 32, 4)) * np.reshape([0.5, 0.1, 0.2, 1], (4, 1, 1, 1))
    for name in ("first", "second"):
        write_pairs(tmp_path, name, "light", pictures, LIGHTS)
    pairs = list(read_pairs(tmp_path))
    np.testing.assert_allclose([p.targets[0][0].position for p in pairs], [*LIGHTS] * 2, atol=1e-6)
    assert (pairs[0].image == round(255 * 0.5 ** (1 / 2.2))).all()


def test_cycles_agrees_with_our_renderer(library):
    if not (blender := os.environ.get("RELIGHT_TEST_BLENDER")):
        pytest.skip("set RELIGHT_TEST_BLENDER to a Python that has bpy")
    theirs = render_subject(
        Path(blender), person_scene(draw_person(20, library, 0)[1], 96), LIGHTS, 96
    )
    _, person, rng = draw_person(20, library, 0)
    renderer = Renderer(person, 96, rng)
    for light, picture in zip(LIGHTS, theirs[2:, ..., :3], strict=True):
        assert psnr(renderer.render(light, POINT_RADIUS), picture) > 30


def test_mistakes_are_explained(tmp_path, library):
    scene = person_scene(draw_person(20, library, 0)[1], 32)
    with pytest.raises(DatasetError, match="No module named 'bpy'"):
        render_subject(Path(sys.executable), scene, LIGHTS, 32)
    with pytest.raises(DatasetError, match="lacks LeePerrySmith"):
        scan_scene(tmp_path)
    (tmp_path / "mine.txt").touch()
    with pytest.raises(DatasetError, match="not empty"):
        render_test(tmp_path, Path(sys.executable))
