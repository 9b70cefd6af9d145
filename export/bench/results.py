"""One line of a benchmark, and what follows from several."""

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Row:
    name: str
    backend: str
    threads: int
    median_ms: float
    p90_ms: float | None = None
    p95_ms: float | None = None
    p99_ms: float | None = None
    load_ms: float | None = None
    first_ms: float | None = None
    peak_mb: float | None = None
    file_mb: float | None = None
    speedup: float | None = None
    """Over the first `--against` model, in the same run."""
    model: str | None = None
    """Set on a bundle's whole network: the rows that compete for fastest."""
    psnr: float | None = None
    """The lowest mean PSNR that the bundle's manifest records."""
    passed: bool | None = None
    """Whether the bundle's references replay on this backend."""
    parts_ms: dict[str, float] = field(default_factory=dict)
    """By stage or by op."""
    notes: list[str] = field(default_factory=list)


def verdicts(rows: list[Row]) -> Iterator[str]:
    for model, threads in dict.fromkeys((row.model, row.threads) for row in rows if row.model):
        rivals = [
            row for row in rows if (row.model, row.threads) == (model, threads) and row.passed
        ]
        setting = f"{model}, {threads} thread{'s' * (threads > 1)}"
        if best := min(rivals, key=lambda row: row.median_ms, default=None):
            yield f"{setting}: the fastest that passes parity is {best.name} on {best.backend}."
        else:
            yield f"{setting}: no bundle passes parity here."
