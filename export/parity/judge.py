"""Lint a bundle, then run it in every way that this machine can."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from calibration.gates import MIN_INT8_SHARE
from export.parity.criteria import Score, Summary, all_misses, criterion
from export.parity.divergence import first_divergence
from export.parity.pictures import Pictures
from export.parity.reference import Reference
from export.targets import exporter
from relight.skin import SKIN_TONES
from runtimes.bundle import Bundle
from runtimes.manifest import Engine, Evidence, ParityResult, Quantisation
from runtimes.replay import replay
from runtimes.runner import BackendError, Runner, RunOptions, run_in_order


@dataclass(frozen=True)
class CheckResult:
    backend: str
    evidence: Evidence
    portraits: Summary
    by_skin_tone: dict[str, Summary]
    probes: list[Score]
    replay: dict[str, float]
    placement: dict[str, int]
    misses: list[str]
    worst: Pictures


@dataclass(frozen=True)
class Judgement:
    bundle: str
    model_bytes: int
    engine: Engine | None
    quantisation: Quantisation | None
    problems: list[str]
    """What is wrong apart from the numbers: lint, or a backend that refuses the file."""
    checks: list[CheckResult] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def failures(self) -> list[str]:
        missed = (f"{it.backend}: {'; '.join(it.misses)}" for it in self.checks if it.misses)
        return [*self.problems, *missed]

    @property
    def notes(self) -> list[str]:
        notes = [f"Skipped: {reason}." for reason in self.skipped]
        if self.engine:
            notes.append(f"The engine ({self._engine_evidence}) is from {self.engine}.")
        if plan := self.quantisation:
            notes.append(
                f"{plan.int8_share:.1%} of the multiply-adds are in int8, with "
                f"{len(plan.float_layers)} sensitive layers kept in float."
            )
        return notes

    @property
    def _engine_evidence(self) -> Evidence:
        return "run" if any(check.evidence == "run" for check in self.checks) else "built only"

    def for_manifest(self) -> tuple[ParityResult, ...]:
        results = [
            check.portraits.recorded(
                ParityResult(
                    backend=check.backend,
                    evidence=check.evidence,
                    passed=not check.misses,
                    images=check.portraits.images,
                    mean_psnr=round(check.portraits.mean_psnr, 2),
                    worst_psnr=round(check.portraits.worst_psnr, 2),
                )
            )
            for check in self.checks
        ]
        if self.engine and self._engine_evidence == "built only":
            results.append(ParityResult(backend=self.engine.library, evidence="built only"))
        return tuple(results)


def judge(bundle: Bundle, reference: Reference, accelerator: str | None = None) -> Judgement:
    """With an `accelerator`, run on that alone."""
    manifest, target = bundle.manifest, exporter(bundle.manifest.target)
    problems = [
        f"{spec.file}: {problem}"
        for spec in manifest.graphs.values()
        for problem in dict.fromkeys(target.lint(bundle.folder / spec.file))
    ]
    if manifest.quantisation and manifest.quantisation.int8_share < MIN_INT8_SHARE:
        problems.append(f"under {MIN_INT8_SHARE:.0%} of the multiply-adds are in int8")
    result = Judgement(
        bundle.folder.name, bundle.model_bytes(), manifest.engine, manifest.quantisation, problems
    )
    chosen = [bundle.open(RunOptions(accelerator=accelerator))] if accelerator else None
    try:
        for check in chosen or target.checks(bundle):
            if isinstance(check, str):
                result.skipped.append(check)
            else:
                result.checks.append(_check(bundle, reference, check))
    except BackendError as error:
        problems.append(str(error))
    return result


def _check(bundle: Bundle, reference: Reference, runners: dict[str, Runner]) -> CheckResult:
    run, precision = partial(run_in_order, runners), bundle.manifest.precision
    rules = criterion(bundle.manifest)
    scores = {it: rules.score(it, run(it.inputs), reference.outputs(it)) for it in reference.cases}
    portraits = [it for it in scores.values() if it.skin_tone]
    probes = [it for it in scores.values() if not it.skin_tone]
    by_tone = {tone: [it for it in portraits if it.skin_tone == tone] for tone in SKIN_TONES}
    summary = rules.summarise(portraits)
    missed = all_misses(rules, summary, probes, precision)
    worst = min(
        scores, key=lambda it: (not scores[it].non_finite, rules.margin(scores[it], precision))
    )
    if missed:
        missed.append(first_divergence(bundle, reference, worst))
    runner = next(iter(runners.values()))
    return CheckResult(
        backend=runner.backend,
        evidence=runner.evidence,
        portraits=summary,
        by_skin_tone={tone: rules.summarise(group) for tone, group in by_tone.items() if group},
        probes=probes,
        replay=replay(bundle, run),
        placement=dict(sum((Counter(it.placement()) for it in runners.values()), Counter())),
        misses=missed,
        worst=rules.pictures(worst, run(worst.inputs), reference.outputs(worst)),
    )
