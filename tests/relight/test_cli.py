import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from relight import PRESETS, Light
from relight.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, headshot):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(headshot).save("me.png")


@pytest.fixture
def apply(monkeypatch, capfd, ramp_network):
    """Runs `relight apply`, and returns its error lines. They must agree with its exit status."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["relight", "apply", *" ".join(arguments).split()])
        with pytest.raises(SystemExit) as stop:
            main()
        code = stop.value.code
        errors = [code] if isinstance(code, str) else capfd.readouterr().err.splitlines()
        assert bool(code) == bool(errors)
        return errors

    return run


def pixels(path):
    return np.asarray(Image.open(path))


def copy_photo(*names):
    for name in map(Path, names):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.write_bytes(Path("me.png").read_bytes())


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("options", "lighting"),
    [
        ("", None),
        ("--preset rembrandt --azimuth -55", PRESETS["rembrandt"].with_key(azimuth=-55)),
        (
            "--color #ff8800 --kelvin 9000",
            PRESETS["natural"].with_key(colour="#ff8800", kelvin=9000),
        ),
        ("--lights l.toml --intensity 2", Light(elevation=30, intensity=2)),
    ],
)
def test_options_give_what_the_api_gives(apply, ramp_relighter, headshot, options, lighting):
    Path("l.toml").write_text("[[light]]\nelevation = 30")
    assert not apply("me.png -o new/out.png --ambient 0.3", options)
    np.testing.assert_array_equal(
        pixels("new/out.png"), ramp_relighter.relight(headshot, lighting, 0.3)
    )


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_mask_file(apply, headshot, mode):
    mask = Image.new(mode, (256, 256))
    mask.paste(255 if mode == "L" else (0, 0, 0, 255), (0, 0, 128, 256))
    mask.save("mask.png")
    assert not apply("me.png -o out.png --mask mask.png --intensity 0 --ambient 0")
    assert not pixels("out.png")[:, :128].any()
    np.testing.assert_array_equal(pixels("out.png")[:, 128:], headshot[:, 128:])


def test_a_folder_finishes_despite_bad_files(apply):
    copy_photo("in/a.png", "in/trip/[bold]é.PNG", "in/z.png", "in/._a.png")
    Path("in/b.jpg").write_text("not a photo")
    Path("in/notes.txt").write_text("ignored")
    Image.new("RGB", (64, 64)).save("in/c.png")
    broken, faceless = apply("in -o out")
    assert "b.jpg: not a JPEG" in broken
    assert "c.png: no face" in faceless
    assert files_in("out") == ["a.png", "trip/[bold]é.PNG", "z.png"]


def test_inputs_with_one_name_never_collide(apply):
    copy_photo("a/me.png", "b/ME.png", "b/me.tif")
    assert not apply("a b me.png a/me.png -o out --format jpg")
    assert files_in("out") == ["ME-2.jpg", "me-3.jpg", "me-4.jpg", "me.jpg"]


def test_an_output_folder_inside_the_input_is_not_relit_again(apply):
    assert not apply(". -o out")
    assert not apply(". -o out --force")
    assert files_in("out") == ["me.png"]


@pytest.mark.parametrize(
    "arguments",
    ["me.png -o me.png", ". -o .", "me.png -o link.png", "me.png -o mask.png --mask mask.png"],
)
def test_an_input_is_never_overwritten(apply, arguments):
    copy_photo("mask.png")
    os.link("me.png", "link.png")
    before = Path("me.png").read_bytes()
    assert all("is an input" in line for line in apply(arguments, "--force") or [""])
    assert {Path(name).read_bytes() for name in files_in(".")} == {before}


def test_an_existing_output_needs_force(apply):
    Path("out.png").write_text("precious")
    assert "--force" in apply("me.png -o out.png")[0]
    assert Path("out.png").read_text() == "precious"
    assert not apply("me.png -o out.png --force")
    assert pixels("out.png").shape == (256, 256, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.png -o out.png", "gone.png: No such file"),
        ("me.png -o out.bmp", "must end in"),
        ("me.png me.png -o out.png", "need a folder"),
        ("me.png -o out --format gif", "--format"),
        ("me.png -o out.png --azimuth nan", "azimuth"),
        ("me.png -o out.png --preset disco", "rembrandt"),
        ("me.png -o out.png --preset loop --lights l.toml", "not both"),
        ("me.png -o me.png/out.png", "cannot write"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(apply, arguments, cause):
    (line,) = apply(arguments)
    assert cause in line
    assert files_in(".") == ["me.png"]


def test_a_disk_that_fills_mid_write_is_one_line_and_keeps_the_old_output():
    pytest.importorskip("resource")
    Path("out.png").write_text("precious")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))"
    arguments = ["apply", "me.png", "-o", "out.png", "--force", "--model", "mobile"]
    command = [sys.executable, "-B", "-c", f"{limit}; from relight.cli import main; main()"]
    result = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == "error: me.png: cannot write out.png: File too large\n"
    assert files_in(".") == ["me.png", "out.png"]
    assert Path("out.png").read_text() == "precious"


def test_a_terminal_gets_a_progress_bar(monkeypatch, capfd, ramp_network):
    copy_photo("[red]b.png")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys, "argv", ["relight", "apply", "me.png", "[red]b.png", "-o", "out"])
    with pytest.raises(SystemExit):
        main()
    assert "2/2 [red]b.png" in capfd.readouterr().err
