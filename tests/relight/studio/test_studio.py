import base64
import io
import json
import shutil
import threading
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from PIL import Image

from relight import PRESETS, Environment, Estimator, Light, read_lights
from relight.studio.server import Studio

LEFT = {"ambient": 0, "light": [{"azimuth": -70}]}
fetch = build_opener(ProxyHandler({})).open


@pytest.fixture
def photo(tmp_path, headshot):
    path = tmp_path / "<b>me.png"
    Image.fromarray(headshot).resize((1400, 1400)).save(path, compress_level=1)
    return path


@pytest.fixture
def start(ramp_network):
    studios = []

    def start(*models, photo=None):
        studios.append(Studio(models, photo))
        threading.Thread(target=studios[-1].serve_forever, args=[0.02], daemon=True).start()
        return studios[-1]

    yield start
    for studio in studios:
        studio.shutdown()
        studio.server_close()


def post(studio, route, body):
    with fetch(
        studio.url + route, body if isinstance(body, bytes) else json.dumps(body).encode()
    ) as reply:
        return reply.read()


def picture(data_url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2]))))


def right_over_left(image):
    face = np.asarray(Image.fromarray(image).resize((256, 256)))[100:150]
    return face[:, 140:165].mean() / face[:, 90:115].mean()


def test_it_listens_on_loopback_and_only_under_its_secret_path(start):
    studio = start("mobile")
    assert studio.server_address[0] == "127.0.0.1"
    for path, body in [
        ("/", None),
        ("/guess/state", None),
        ("/guess/photo", b""),
        (f"/{studio.secret}/../server.py", None),
    ]:
        with pytest.raises(HTTPError, match="404"):
            fetch(f"http://127.0.0.1:{studio.server_port}{path}", body)
    assert b"relight studio" in fetch(studio.url).read()


def test_upload_preview_compare_and_save(start, photo, ramp_relighter):
    studio = start("mobile", "dist/mobile-onnx-int8")
    about = json.loads(post(studio, "photo?name=me.png", photo.read_bytes()))
    assert set(about["thumbnails"]) == set(PRESETS)
    result = json.loads(post(studio, f"render?photo={about['id']}", LEFT))
    first, _, difference = map(picture, result["images"])
    assert right_over_left(first) < 0.9 * right_over_left(picture(about["original"]))
    assert not difference.any()
    assert len(result["milliseconds"]) == 2
    saved = post(studio, f"save?photo={about['id']}&name={about['saveAs']}", LEFT)
    expected = ramp_relighter.relight(np.asarray(Image.open(photo)), Light(-70), 0)
    np.testing.assert_array_equal(Image.open(io.BytesIO(saved)), expected)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("photo", b"hello", "not a JPEG"),
        ("env", b"hello", "Radiance"),
        ("auto?photo=old", b"{}", "another photo"),
        ("lights", b"[", "JSON"),
        ("lights", {"light": [{"azimuth": "left"}]}, "azimuth"),
        ("render?photo=old", LEFT, "another photo"),
    ],
)
def test_a_bad_request_is_explained(start, route, body, cause):
    with pytest.raises(HTTPError, match="400") as error:
        post(start("mobile"), route, body)
    assert cause in json.load(error.value)["error"]


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def shown(page):
    page.wait_for_selector("#views[aria-busy=false]")
    return picture(page.get_attribute("#views img", "src"))


def test_a_whole_session_in_a_browser(start, photo, page, tmp_path):
    page.goto(start("mobile").url)
    page.wait_for_selector("#presets button")
    page.set_input_files("#file", {"name": "x.jpg", "mimeType": "image/jpeg", "buffer": b"hello"})
    assert "not a JPEG" in page.inner_text("#message.error")

    page.set_input_files("#file", photo)
    before = right_over_left(shown(page))
    assert page.inner_text("#about").startswith("<b>me.png")

    dome = page.locator("#dome").bounding_box()
    page.hover(".orb")
    page.mouse.down()
    page.mouse.move(dome["x"] + dome["width"] / 4, dome["y"] + dome["height"] / 2, steps=4)
    assert right_over_left(shown(page)) < 0.93 * before
    page.mouse.up()
    assert int(page.input_value("[name=azimuth]")) == pytest.approx(-50, abs=1)

    page.click("#presets [name=rembrandt]")
    page.click("#add")
    page.fill("[name=kelvin]", "3000")
    assert page.locator(".orb").count() == 2
    with page.expect_download() as download:
        page.click("#save-lights")
    key, fill = read_lights(download.value.path()).lights
    assert (key, fill.kelvin) == (PRESETS["rembrandt"].lights[0], 3000)

    assert not page.is_visible("#before")
    page.click("[data-mode=split]")
    assert page.is_visible("#before")
    with page.expect_download() as download:
        page.click("#save")
    assert Image.open(download.value.path()).size == (1400, 1400)


def test_lights_from_a_map_a_photo_and_the_face_itself(start, photo, page, tmp_path):
    panorama = np.full((32, 64, 3), 0.01)
    panorama[16, 10] = 100
    Environment(panorama).save(tmp_path / "left.hdr")
    page.goto(start("mobile", photo=photo).url)
    before = right_over_left(shown(page))

    with page.expect_response("**/render?*"):
        page.set_input_files("#env-file", tmp_path / "left.hdr")
    assert right_over_left(shown(page)) < 0.9 * before
    assert int(page.input_value("[name=azimuth]")) == pytest.approx(-59, abs=3)
    with page.expect_response("**/render?*"):
        page.set_input_files("#like-file", photo)
    expected = Estimator().estimate(np.asarray(Image.open(photo))).lighting()
    assert page.locator(".orb").count() == len(expected.lights)
    with page.expect_response("**/render?*"):
        page.click("#auto")
    assert (page.locator(".orb").count(), page.input_value("#ambient")) == (1, "1")


def test_two_models_side_by_side_in_a_browser(start, photo, page):
    page.goto(start("mobile", "dist/mobile-onnx-int8", photo=photo).url)
    shown(page)
    assert page.locator("figcaption b").all_inner_texts() == [
        "mobile",
        "mobile-onnx-int8",
        "Difference",
    ]
    first, _, difference = page.locator("figcaption span").all_inner_texts()
    assert first.endswith(" ms")
    assert difference == "identical"
