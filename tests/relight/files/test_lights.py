import pytest

from relight import PRESETS, Light, LightError, Lighting, read_lights
from relight.files.lights import format_lights

SAMPLE = """# Clé
ambient = 0.2
[[light]]
azimuth = -40
kelvin = 3200
[[light]]
color = "#0000ff"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_typed_file(tmp_path, encoding, newline):
    (tmp_path / "l.toml").write_text(SAMPLE, encoding, newline=newline)
    expected = Lighting((Light(-40, kelvin=3200), Light(colour=(0, 0, 1))), 0.2)
    assert read_lights(tmp_path / "l.toml") == expected


@pytest.mark.parametrize("preset", PRESETS)
def test_a_written_file_reads_back(tmp_path, preset):
    (tmp_path / "l.toml").write_text(format_lights(PRESETS[preset]))
    assert read_lights(tmp_path / "l.toml") == PRESETS[preset]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", r"\[\[light\]\]"),
        (b"[light]\nazimuth = 1", r"\[\[light\]\]"),
        (b"version = 2\n[[light]]", "version is 2"),
        (b"[[light]]\n[[light]]\nazimut = 1", "light 2: 'azimut'"),
        (b"[[light]]\nazimuth = nan", "light 1: azimuth"),
        (b"[[light]]\nintensity = 1,5", "line 2"),
        ("[[light]]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "l.toml").write_bytes(text)
    with pytest.raises(LightError, match=cause):
        read_lights(tmp_path / "l.toml")
