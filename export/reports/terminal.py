"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from export.parity.judge import CheckResult, Judgement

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


def checks_by_kind(
    judgements: Sequence["Judgement"],
) -> list[list[tuple["Judgement", "CheckResult"]]]:
    """Relighters and estimators have other figures, so each kind gets a table."""
    kinds: dict[type, list[tuple[Judgement, CheckResult]]] = {}
    for judgement in judgements:
        for check in judgement.checks:
            kinds.setdefault(type(check.portraits), []).append((judgement, check))
    return list(kinds.values())


def print_parity(judgements: Sequence["Judgement"]) -> None:
    for checks in checks_by_kind(judgements):
        rows = [
            [
                judgement.bundle,
                f"{check.backend} ({check.evidence})",
                "FAIL" if check.misses or judgement.problems else "pass",
                f"{judgement.model_bytes / 1e6:.1f}",
                *check.portraits.figures(detailed=False).values(),
            ]
            for judgement, check in checks
        ]
        headings = checks[0][1].portraits.figures(detailed=False)
        print_table(["Bundle", "Backend", "Gate"], ["MB", *headings], rows)
    for judgement in judgements:
        for note in judgement.notes:
            print(f"{judgement.bundle}: {note}")
