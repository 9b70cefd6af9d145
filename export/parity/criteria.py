"""What differs between judging a relighter and judging an estimator."""

from typing import Any, Protocol

from export.parity import light, relit
from export.parity.cases import Case
from export.parity.pictures import Pictures
from runtimes.manifest import Manifest, Precision
from runtimes.runner import Tensors

Score = relit.Score | light.Score
Summary = relit.Summary | light.Summary


class Criterion(Protocol):
    """A module. Each `Any` is its own `Score` or `Summary`."""

    def score(self, case: Case, outputs: Tensors, expected: Tensors) -> Any: ...

    def summarise(self, scores: list[Any]) -> Any: ...

    def misses(self, portraits: Any, probes: list[Any], precision: Precision) -> list[str]: ...

    def margin(self, score: Any, precision: Precision) -> float:
        """The case with the least is the nearest to its gate."""

    def pictures(self, case: Case, outputs: Tensors, expected: Tensors) -> Pictures: ...


def criterion(manifest: Manifest) -> Criterion:
    return light if manifest.estimates_light else relit


def all_misses(
    rules: Criterion, portraits: Summary, probes: list[Score], precision: Precision
) -> list[str]:
    count = portraits.non_finite + sum(probe.non_finite for probe in probes)
    found = [f"{count} values are not finite"] if count else []
    return found + rules.misses(portraits, probes, precision)
