import json
import multiprocessing

import pytest
from PIL import Image
from skimage.data import astronaut

from export.bench import goals
from export.bench.apart import Apart
from export.bench.pipeline import PillowSubject
from export.bench.results import Row
from export.errors import ExportError
from runtimes.runner import RunOptions

# For each kind of subject, the milliseconds of each row that it gives.
TIMES = {
    "FileSubject": [80],
    "EagerSubject": [100],
    "Apart": [160],
    "ShippedSubject": [40, 10],
    "VideoSubject": [20],
    "PhotoSubject": [60, 50],
    "ProcessSubject": [300, 150],
}


def test_each_ratio_is_judged_against_its_goal(monkeypatch, tmp_path, capsys):
    def measure(subjects, runs, profile):
        return [
            Row(subject.name, "", subject.options.threads, milliseconds, peak_mb=200)
            for subject in subjects
            for milliseconds in TIMES[type(subject).__name__]
        ], []

    monkeypatch.setattr(goals, "measure", measure)
    monkeypatch.setattr(goals, "_enlarged", lambda image, megapixels, file: file)
    goals.goals(tmp_path / "dpr.onnx", tmp_path / "clip.mkv", json=tmp_path / "goals.json")
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert {
        "full, network speed over eager PyTorch's at least 3 MISSED 2.50 MISSED 2.50",
        "full, network speed over eager PyTorch's, apart at least 3 4.00 4.00",
        "full, each further light speed over DPR's at least 4 8.00 8.00",
        "mobile, 720p frame speed over DPR's at least 5 MISSED 4.00 MISSED 4.00",
        "mobile, astronaut at 12 MP time over Pillow's at most 1 MISSED 1.20 MISSED 1.20",
        "full, relight apply time over the imports' at most 3 2.00 2.00",
        "mobile, 12 to 120 MP growth in time at most 10 1.00 1.00",
    } <= lines
    assert set(json.loads((tmp_path / "goals.json").read_text())["goals"]) == {"1", "2"}


def test_only_a_passing_bundle_of_full_can_be_the_fastest(monkeypatch):
    rows = [
        Row("full", "PyTorch eager", 1, 120),
        Row("apart", "PyTorch eager", 1, 160),
        Row("wrong", "A", 1, 10, model="full at 512", passed=False),
        Row("small", "A", 1, 20, model="full at 256", passed=True),
        Row("slow", "A", 1, 60, model="full at 512", passed=True),
        Row("fast", "B", 1, 40, model="full at 512", passed=True),
    ]
    monkeypatch.setattr(goals, "measure", lambda *_, **__: (rows, []))
    judged = [(it.work, it.value) for it in goals._Session(1, 1).fastest_bundle([])]
    assert judged == [("fast, B", 3), ("fast, B", 4)]
    del rows[-2:]
    with pytest.raises(ExportError, match="passes parity"):
        list(goals._Session(1, 1).fastest_bundle([]))


def test_a_subject_is_timed_in_a_process_of_its_own_that_then_ends(tmp_path):
    Image.fromarray(astronaut()).save(tmp_path / "a.jpg")
    subject = Apart.of(PillowSubject("Pillow", RunOptions(1), tmp_path / "a.jpg"))
    others = set(multiprocessing.active_children())
    (work,) = subject.load().works.values()
    assert work() > 0
    del work
    assert set(multiprocessing.active_children()) <= others
