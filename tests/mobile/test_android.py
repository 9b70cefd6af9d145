import json
import os
import re
import shutil
from base64 import b64decode, b64encode
from pathlib import Path

import cv2
import numpy as np
import pytest

ANDROID = Path(__file__).parents[2] / "runtimes" / "android"
CORE = ANDROID / "core" / "src"
JARS = [
    Path("/usr/share/java", f"{name}.jar") for name in ("com.android.json", "junit4", "hamcrest")
]


@pytest.fixture(scope="module")
def classes(request, tmp_path_factory):
    """The core and its JUnit cases, compiled."""
    if not shutil.which("kotlinc"):
        pytest.skip("kotlinc is not on PATH")
    if not all(jar.is_file() for jar in JARS):
        pytest.skip("needs Debian's junit4 and libandroid-json-java")
    run, classes = request.getfixturevalue("run"), tmp_path_factory.mktemp("classes")
    path = os.pathsep.join(map(str, JARS))
    run("kotlinc", "-J-XX:TieredStopAtLevel=1", "-Werror", CORE, "-cp", path, "-d", classes)
    return classes


@pytest.fixture(scope="module")
def junit(classes, run):
    """What the JUnit cases print."""
    path = os.pathsep.join(map(str, [*JARS, classes]))
    cases = [f"dev.relight.core.{file.stem}" for file in CORE.glob("test/**/*Test.kt")]
    return run("kotlin", "-cp", path, "org.junit.runner.JUnitCore", *cases)


def test_the_kotlin_core_matches_python(junit):
    cases = sum(file.read_text().count("@Test") for file in CORE.rglob("*.kt"))
    assert f"OK ({cases} tests)" in junit


def test_the_core_links_to_no_buffer_method_that_java_9_added(classes, run):
    """These return the buffer's own type, and crash on an Android that lacks them."""
    code = run("javap", "-c", "-p", *classes.rglob("*.class"))
    moves = r"Buffer\.(?:clear|flip|limit|mark|position|reset|rewind):\(I?\)Ljava/nio/(\w+);"
    assert set(re.findall(moves, code)) == {"Buffer"}


def test_the_self_test_writes_the_commands_reports(junit, golden, check_reports):
    check_reports(golden / "kotlin")


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page()
        browser.close()


@pytest.mark.parametrize("scene", ["portrait", "group"])
def test_the_gpu_composite_matches_python(junit, golden, page, scene):
    shot = json.loads((golden / "vectors.json").read_text())["stills"][scene]
    photo, expected = (
        np.fromfile(golden / file, np.uint8).reshape(shot["height"], shot["width"], 3)
        for file in (shot["photo"], shot["pictures"][1]["file"])
    )
    shaders = ANDROID / "relight" / "src" / "main" / "assets" / "relight"
    drawn = page.evaluate(
        Path(__file__).with_name("composite.js").read_text(),
        {
            **json.loads((golden / "kotlin" / f"{scene}.json").read_text()),
            "shaders": [(shaders / f"composite.{kind}").read_text() for kind in ("vert", "frag")],
            "width": shot["width"],
            "height": shot["height"],
            "photo": b64encode(cv2.cvtColor(photo, cv2.COLOR_RGB2BGRA).tobytes()).decode(),
            "maps": b64encode((golden / "kotlin" / f"{scene}.bin").read_bytes()).decode(),
        },
    )
    bottom_up = np.frombuffer(b64decode(drawn), np.uint8).reshape(*photo.shape[:2], 4)
    assert abs(bottom_up[::-1, :, :3] - expected.astype(int)).max() <= 1
    assert abs(photo - expected.astype(int)).max() > 50
