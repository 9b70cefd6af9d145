import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relight.contract import GAMMA
from relight.pipeline.composite import composite
from relight.pipeline.faces import Face
from relight.pipeline.geometry import Pyramid, Window
from relight.pipeline.maps import Maps, add_lights, finish
from relight.pipeline.matte import refine
from relight.pipeline.rasters import Filler

seeded = settings(derandomize=True, max_examples=40, deadline=None)


def uniform(random, low, high, shape=(8, 8, 3)):
    return random.uniform(low, high, shape).astype(np.float32)


@seeded
@given(st.integers(0, 999), st.integers(0, 3), st.floats(0, 1))
def test_lights_add_in_linear_values(seed, count, ambient):
    random = np.random.default_rng(seed)
    pixels = uniform(random, 0.02, 1)
    lights = [
        (Maps(uniform(random, 0, 3), uniform(random, -0.1, 0.1)), tuple(random.uniform(0, 2, 3)))
        for _ in range(count)
    ]
    linear = ambient * pixels**GAMMA
    for maps, power in lights:
        linear = linear + np.maximum(maps.applied_to(pixels), 0) ** GAMMA * power
    relit = add_lights(pixels, lights, ambient).applied_to(pixels)
    np.testing.assert_allclose(relit, linear ** (1 / GAMMA), atol=2e-4)


@pytest.mark.parametrize("gain", [0.5, 1, 1.2, 2, 8])
def test_roll_off_keeps_order_hue_and_shadows_and_never_clips(gain):
    pixels = np.linspace(0, 1, 256, dtype=np.float32)[None, :, None] * np.float32([1, 0.8, 0.6])
    maps = Maps(np.full_like(pixels, gain), np.zeros_like(pixels))
    relit = finish(pixels, maps, np.ones((1, 256), np.float32)).applied_to(pixels)[0]
    assert (np.diff(relit[:, 0]) > 0).all()
    assert relit.max() == pytest.approx(min(gain, 1), abs=1e-5)
    np.testing.assert_allclose(relit[:, 0] + relit[:, 2], 2 * relit[:, 1], atol=1e-5)
    np.testing.assert_allclose(relit[:20], gain * pixels[0, :20], atol=1e-6)


@seeded
@given(st.integers(9, 150), st.integers(9, 150), st.sampled_from([1, 2, 4, 8]), st.booleans())
def test_composite_in_tiles_is_one_bilinear_multiply_add(rows, columns, factor, deep):
    random = np.random.default_rng(rows)
    dtype, white = (np.uint16, 65535) if deep else (np.uint8, 255)
    image = random.integers(0, white, (rows, columns * 9, 3), dtype)
    _, grid = Pyramid(image).level(factor)
    shape = grid.rows, grid.columns, 3
    support = np.float32(random.random(shape[:2]) < 0.05)[..., None]
    maps = Maps(
        1 + uniform(random, -1, 1, shape) * support, uniform(random, -0.2, 0.2, shape) * support
    )
    gain, offset = (
        cv2.resize(np.pad(m, ((0, 1), (0, 1), (0, 0)), "edge"), None, fx=factor, fy=factor)
        for m in maps
    )
    index = np.s_[: image.shape[0], : image.shape[1]]
    expected = np.clip(image * gain[index] + offset[index] * white, 0, white)
    np.testing.assert_allclose(composite(image, grid, maps, support[..., 0]), expected, atol=0.6)


def test_composite_is_the_same_on_several_threads(monkeypatch):
    random = np.random.default_rng(0)
    image = random.integers(0, 255, (701, 450, 3), np.uint8)
    _, grid = Pyramid(image).level(4)
    maps = Maps(*uniform(random, 0, 1, (2, grid.rows, grid.columns, 3)))
    alone = composite(image, grid, maps, maps.gain[..., 0])
    monkeypatch.setattr("relight.pipeline.threads._WORTH_THREADS", 0)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 3)
    np.testing.assert_array_equal(composite(image, grid, maps, maps.gain[..., 0]), alone)


def test_a_sample_lands_where_its_window_says():
    image = np.zeros((400, 600, 3), np.uint8)
    image[96:160, 320:384] = 255
    pyramid = Pyramid(image)
    grid = pyramid.level(1)[1]._replace(window=Window.square(352, 128, 300), columns=41, rows=41)
    square = pyramid.sample(grid)[..., 0]
    np.testing.assert_allclose(square, square[::-1, ::-1], atol=0.02)
    assert square[20, 20] == 1


def test_filler_keeps_what_is_known_and_ignores_the_rest():
    known = np.zeros((37, 50), np.float32)
    known[5:15, 30:45] = 1
    raster = np.full((37, 50, 3), 99, np.float32)
    raster[5:15, 30:45] = uniform(np.random.default_rng(0), 1, 2, (10, 15, 3))
    filled = Filler(known)(raster)
    np.testing.assert_allclose(filled[5:15, 30:45], raster[5:15, 30:45], rtol=1e-6)
    assert 1 <= filled.min() <= filled.max() <= 2


@pytest.mark.parametrize("error", [-3, 0, 3])
def test_a_misplaced_mask_leaves_no_halo_on_a_bright_wall(error):
    image = np.full((128, 128, 3), 0.9, np.float32)
    image[:, :64] = 0.15
    rough = cv2.GaussianBlur(np.float32(np.indices((128, 128))[1] < 64 + error), (0, 0), 4)
    matte = refine(image, rough, Window(0, 0, 128, 128), [Face(0, 64, 60)])
    assert matte.share[:, 65:].max() < 0.04
    assert matte.alpha[:, :61].min() > 0.95


@pytest.mark.parametrize("error", [-2, 0, 2])
def test_a_face_put_in_shadow_keeps_no_rim_against_a_dark_wall(error):
    cover = cv2.GaussianBlur(np.float32(np.indices((128, 128))[1] < 64), (0, 0), 1)
    image = np.dstack([0.02 + 0.7 * cover] * 3)
    rough = cv2.GaussianBlur(np.float32(np.indices((128, 128))[1] < 64 + error), (0, 0), 4)
    share = refine(image, rough, Window(0, 0, 128, 128), [Face(0, 64, 60)]).share
    assert (image[..., 0] * (1 - share)).max() < 0.06


@pytest.mark.parametrize(("fringe", "share"), [((1, 0.6, 0.3), 0), ((0.3, 0.3, 0.3), 1)])
def test_burnt_out_hair_keeps_the_sun_and_white_cloth_does_not(fringe, share):
    image = np.full((256, 256, 3), 0.3, np.float32)
    image[:, 130:150], image[:, 150:200] = fringe, 1
    rough = np.float32(np.indices((256, 256))[1] < 200)
    matte = refine(image, rough, Window(0, 0, 256, 256), [Face(20, 128, 140)])
    np.testing.assert_allclose(matte.share[:, 153:160], share, atol=0.05)
    assert matte.share[:, :125].min() > 0.95


def test_the_wall_between_loose_hairs_is_not_lit():
    image = np.full((256, 256, 3), 0.6, np.float32)
    image[:, :160] = 0.1
    image[:, 148:154] = 0.6
    rough = np.float32(np.indices((256, 256))[1] < 160)
    share = refine(image, rough, Window(0, 0, 256, 256), [Face(20, 128, 140)]).share
    assert share[:, 149:153].max() < 0.3
    assert share[:, :148].min() > 0.95
