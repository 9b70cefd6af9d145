"""A benchmark's table, JSON and page."""

import math
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from export.bench.results import Row, verdicts
from export.errors import ExportError
from export.reports.files import FORMAT_VERSION, write_html, write_json
from export.reports.terminal import print_table
from runtimes.manifest import Versioned

_FIGURES = {
    "Threads": ("threads", "d"),
    "Median ms": ("median_ms", ".2f"),
    "p90": ("p90_ms", ".2f"),
    "p95": ("p95_ms", ".2f"),
    "p99": ("p99_ms", ".2f"),
    "Speed-up": ("speedup", ".2f"),
    "Load ms": ("load_ms", ".0f"),
    "First ms": ("first_ms", ".0f"),
    "Peak MB": ("peak_mb", ".0f"),
    "File MB": ("file_mb", ".1f"),
    "Parity dB": ("psnr", ".1f"),
}
_LABELS = ["Name", "Backend", "Replay"]


@dataclass(frozen=True)
class _Plot:
    """Latency on a log axis against PSNR. Positions run from 0 to 1."""

    points: list[tuple[float, float, Row]]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]


class _Saved(Versioned):
    hardware: str
    rows: list[Row]


def read_rows(path: Path) -> list[Row]:
    """An earlier run's rows. They are marked with their hardware, and compete only there."""
    try:
        saved = _Saved.read(path.read_bytes(), FORMAT_VERSION, path)
    except ValidationError as error:
        raise ExportError(f"{path} is not the JSON of a benchmark") from error
    for row in saved.rows:
        row.backend += f" on {saved.hardware}"
        row.model = row.model and f"{row.model} on {saved.hardware}"
    return saved.rows


def report_bench(
    hardware: str, rows: list[Row], skipped: list[str], json: Path | None, html: Path | None
) -> None:
    figures = [
        heading
        for heading, (field, _) in _FIGURES.items()
        if any(getattr(row, field) is not None for row in rows)
    ]
    cells = [_cells(row, figures) for row in rows]
    fastest = list(verdicts(rows))
    remarks = [*filter(None, map(_remark, rows)), *(f"Skipped {it}" for it in skipped), *fastest]
    print(hardware)
    print_table(_LABELS, [heading.replace(" ", "\n") for heading in figures], cells)
    print("\n".join(remarks))
    if json:
        write_json(json, hardware=hardware, rows=rows, skipped=skipped, fastest=fastest)
    if html:
        page = {"hardware": hardware, "headings": _LABELS + figures, "cells": cells}
        write_html(html, "bench.html", **page, remarks=remarks, plot=_plot(rows))


def _cells(row: Row, figures: list[str]) -> list[str]:
    values = ((getattr(row, field), style) for field, style in map(_FIGURES.__getitem__, figures))
    replay = {True: "pass", False: "FAIL", None: ""}[row.passed]
    return [row.name, row.backend, replay, *("" if v is None else format(v, s) for v, s in values)]


def _remark(row: Row) -> str | None:
    parts = ", ".join(f"{name} {ms:.2f} ms" for name, ms in row.parts_ms.items() if ms >= 0.005)
    details = "; ".join(filter(None, [parts, *row.notes]))
    return f"{row.name} ({row.backend}, threads {row.threads}): {details}" if details else None


def _plot(rows: list[Row]) -> _Plot | None:
    judged = [(math.log10(row.median_ms), row.psnr, row) for row in rows if row.psnr]
    if not judged:
        return None
    left, right = math.floor(min(x for x, *_ in judged)), math.floor(max(x for x, *_ in judged)) + 1
    top = 20 * math.ceil(max(y for _, y, _ in judged) / 20)
    return _Plot(
        points=[((x - left) / (right - left), y / top, row) for x, y, row in judged],
        x_ticks={f"{10.0**n:g}": (n - left) / (right - left) for n in range(left, right + 1)},
        y_ticks={str(db): db / top for db in range(0, top + 1, 20)},
    )
