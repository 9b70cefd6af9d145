from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest
from PIL import Image

from relight.errors import DatasetError
from relight.pipeline.faces import FaceFinder
from relight.pipeline.geometry import Pyramid
from relight.stage.assets import environments, open_library
from relight.stage.body import Body
from relight.stage.cards import card_surface
from relight.stage.face_textures import add_face_textures
from relight.stage.library import Library
from relight.stage.person import build_person
from relight.stage.renderer import Renderer
from relight.stage.rig import FACE_BOX, FIELD_OF_VIEW, POINT_RADIUS, point_lights
from relight.stage.traits import HairStyle, Traits, draw_traits

PLAIN = Traits(0.3, 35, True, 0, "bald", 0, False, False, False)
FRONT = np.float32([0, 1, 0])


def portrait(traits, library, size=96, seed=3):
    rng = np.random.default_rng(seed)
    return Renderer(build_person(traits, library, rng), size, rng)


@pytest.mark.parametrize("first", [0, 1234])
def test_any_run_of_people_covers_tones_ages_and_sexes_evenly(first):
    people = [draw_traits(n, np.random.default_rng(n)) for n in range(first, first + 600)]
    cells, _ = np.histogramdd(np.array([(p.darkness, p.age, p.male) for p in people]), (5, 3, 2))
    assert 14 <= cells.min() <= cells.max() <= 26
    assert {p.hair for p in people} == set(get_args(HairStyle))


def test_bare_shoulders_go_to_a_share_of_adults_and_change_no_other_trait():
    dressed, mixed = (
        [draw_traits(n, np.random.default_rng(n), share) for n in range(600)] for share in (0, 0.3)
    )
    assert [replace(person, bare_shoulders=False) for person in mixed] == dressed
    assert min(person.age for person in mixed if person.bare_shoulders) > 18
    adults = [person.bare_shoulders for person in mixed if person.age > 18]
    assert np.mean(adults) == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_bare_shoulders_show_skin_where_clothes_were(library, seed):
    def skin_share(traits):
        renderer = portrait(traits, library, 48, seed)
        points, heights = renderer.points, renderer.points.positions[:, 1]
        face = np.median(points.albedo[points.scatters & (abs(heights) < 3)], axis=0)
        like_face = (abs(np.log(points.albedo / face + 1e-6)) < 0.5).all(1)
        return (like_face & points.scatters)[heights < -14].mean()

    assert skin_share(replace(PLAIN, bare_shoulders=True)) > 0.5 > skin_share(PLAIN)


def test_lights_fill_the_papers_volume_and_reach_the_rim():
    rng = np.random.default_rng(0)
    lights = np.concatenate([point_lights(20, rng) for _ in range(500)])
    cells, _ = np.histogramdd(lights, (4, 2, 4), [(-1, 1), (0.5, 1), (-1, 1)])
    assert cells.min() > 0
    assert (lights[:, 1] < -0.5).any()


def test_lights_brighten_the_side_that_they_name(library):
    renderer = portrait(PLAIN, library)

    def face(*light):
        return renderer.render(np.float32(light), POINT_RADIUS)[30:62, 32:64].mean(2)

    across, up = face(1, 0.5, 0) - face(-1, 0.5, 0), face(0, 0.5, 1) - face(0, 0.5, -1)
    assert across[:, :12].mean() < 0 < across[:, -12:].mean()
    assert up[-6:].mean() < 0 < up[:4].mean()


def test_a_frontal_light_shows_the_albedo(library):
    renderer = portrait(PLAIN, library)
    lit, albedo = renderer.render(FRONT, POINT_RADIUS), renderer.albedo
    assert lit[44:52, 44:52].mean() == pytest.approx(albedo[88:104, 88:104].mean(), rel=0.3)


def test_the_head_casts_a_shadow_on_the_neck(library):
    renderer = portrait(PLAIN, library)
    points, light = renderer.points, np.float32([0, 0.6, 0.8])
    lit = points.values(cv2.resize(renderer.render(light, POINT_RADIUS), (points.grid,) * 2))
    faces_light = points.scatters & (points.normals @ light[[0, 2, 1]] > 0.4)
    shading = lit.sum(1) / points.albedo.sum(1)
    x, y, _ = points.positions.T
    neck, brow = (faces_light & (abs(x) < 3) & (abs(y - height) < 1) for height in (-10, 7))
    assert np.median(shading[neck]) < 0.25 < 0.5 < np.median(shading[brow])


@pytest.mark.parametrize(
    "change",
    [{"hair": style} for style in get_args(HairStyle)[1:]]
    + [{"beard": 2.0}, {"glasses": True}, {"hat": True}, {"smile": 1.0}, {"darkness": 1.0}],
    ids=str,
)
def test_each_trait_shows(library, change):
    plain, changed = (
        portrait(traits, library, 48).render(FRONT, POINT_RADIUS)
        for traits in (PLAIN, replace(PLAIN, **change))
    )
    assert np.isfinite(changed).all()
    assert abs(changed - plain).max() > 0.05


def test_a_detector_frames_renders_as_training_assumes(library):
    picture = portrait(PLAIN, library, 192).render(FRONT, POINT_RADIUS).clip(0, 1) ** (1 / 2.2)
    (face,) = FaceFinder().find(Pyramid((picture * 255).astype(np.uint8)))
    np.testing.assert_allclose([face.x, face.y], 96, atol=9)
    assert face.side == pytest.approx(192 * FACE_BOX / FIELD_OF_VIEW, rel=0.15)


def test_a_pack_renders_the_same_person(library, tmp_path):
    library.save(tmp_path / "pack.npz")
    packed = open_library(tmp_path / "pack.npz")
    assert packed.fingerprint == library.fingerprint
    pictures = (portrait(PLAIN, one, 32).render(FRONT, POINT_RADIUS) for one in (library, packed))
    np.testing.assert_array_equal(*pictures)


def test_a_photo_becomes_a_face_texture(library, tmp_path, headshot):
    Image.fromarray(headshot).save(tmp_path / "me.png")
    richer = Library(dict(library.arrays))
    add_face_textures(richer, tmp_path)
    texture = richer.picture("faces/smiling/me").mean(2)
    brow, cheek = texture[115:140, 200:250], texture[205:225, 230:260]
    assert brow.min() < cheek.min() - 15


def test_cards_of_an_asset_folder_follow_the_body_and_keep_only_what_is_opaque(library, tmp_path):
    folder = tmp_path / "makehuman/hair/tuft"
    folder.mkdir(parents=True)
    corners = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (folder / "tuft.obj").write_text("v 0 0 0\n" * 4 + corners + "f 1/1 2/2 3/3 4/4\n")
    offsets = ("0 0 0", "1 0 0", "1 1 0", "0 1 0")
    bindings = "".join(f"7 8 9 1 0 0 {offset}\n" for offset in offsets)
    (folder / "tuft.mhclo").write_text(f"# A tuft\nverts 0\n{bindings}delete_verts\n3 - 5 9\n")
    half_clear = np.full((8, 8, 4), 255, np.uint8)
    half_clear[:, 4:, 3] = 0
    Image.fromarray(half_clear).save(folder / "tuft.png")

    rng, richer = np.random.default_rng(0), open_library(tmp_path)
    body = Body.draw(PLAIN, richer, rng)
    cards = card_surface(body, "hair/tuft", np.ones(3), rng)
    kept = cards.vertices[cards.quads] - body.vertices[7]
    np.testing.assert_allclose(kept.max((0, 1)), [5, 10, 0], atol=0.01)
    assert set(richer["hair/tuft/hidden"]) == {3, 4, 5, 9}


def test_the_published_assets_render(shared_assets):
    library = open_library(shared_assets)
    assert len(environments(library)) > 50
    assert all(library.names(kind) for kind in ("skins", "hair", "clothes", "identities"))
    picture = portrait(replace(PLAIN, hair="cards", smile=1), library).render(FRONT, POINT_RADIUS)
    assert 0.05 < picture[40:56, 40:56].mean() < 0.6


def test_a_wrong_asset_folder_or_pack_is_explained(tmp_path):
    with pytest.raises(DatasetError, match="none of the asset folders"):
        open_library(tmp_path)
    (tmp_path / "pack.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(DatasetError, match="not a whole relight asset pack"):
        open_library(tmp_path / "pack.npz")
