"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from export.parity.judge import Judgement

_UNLIMITED = 1000  # Narrowing a table to the terminal would cut its figures short.


def print_table(labels: list[str], figures: list[str], rows: Iterable[Sequence[str]]) -> None:
    columns: list[str | Column] = [
        *labels,
        *(Column(heading, justify="right") for heading in figures),
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED).print(table)


def print_parity(judgements: Sequence["Judgement"]) -> None:
    rows = []
    for judgement in judgements:
        for check in judgement.checks:
            it = check.portraits
            rows.append(
                [
                    judgement.bundle,
                    f"{check.backend} ({check.evidence})",
                    "FAIL" if check.misses or judgement.problems else "pass",
                    f"{judgement.model_bytes / 1e6:.1f}",
                    f"{it.mean_psnr:.1f}",
                    f"{it.worst_psnr:.1f}",
                    f"{it.mean_ssim:.4f}",
                    f"{it.mean_ciede2000:.2f}",
                    f"{it.brightness_shift:+.2f}",
                    str(it.non_finite),
                ]
            )
    figures = ["MB", "Mean\ndB", "Worst\ndB", "SSIM", "ΔE00", "Shift", "Not\nfinite"]
    print_table(["Bundle", "Backend", "Gate"], figures, rows)
    for judgement in judgements:
        for note in judgement.notes:
            print(f"{judgement.bundle}: {note}")
