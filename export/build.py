"""From a checkpoint to bundles. A bundle appears only once it has passed."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from torch import fx

from calibration.gates import GATES
from calibration.graph import trace
from calibration.planner import make_plan
from calibration.quantise import Plan, quantise
from calibration.sets import CalibrationSet
from export.parity.cases import COLOUR_CHART
from export.parity.images import parity_faces
from export.parity.judge import Judgement, judge
from export.parity.reference import Reference
from export.programs import programs
from export.quiet import quiet_converters
from export.targets import exporter
from runtimes.bundle import Bundle, staged_folder
from runtimes.manifest import Manifest, Precision, Quantisation, RangeMethod, Target
from runtimes.replay import write_reference

_REPLAY_SLACK_DB = 6  # Another device may err twice as much as the worst backend here.


class _Refused(Exception):
    """Leaves `staged_folder` without publishing."""


@dataclass
class Builder:
    """Shares the traced graph, the int8 plan and PyTorch's outputs among its bundles."""

    reference: Reference
    calibration: CalibrationSet
    ranges: RangeMethod = "error"
    split: bool = False

    @cached_property
    def graph(self) -> fx.GraphModule:
        return trace(self.reference.network, self.reference.size)

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.graph, self.reference.size, self.calibration, self.ranges)

    def build(self, target: Target, precision: Precision, folder: Path) -> Judgement:
        with suppress(_Refused), staged_folder(folder) as staging, quiet_converters():
            bundle = self._write(target, precision, staging)
            judgement = judge(bundle, self.reference)
            if precision == "int8":
                judgement.problems.extend(self._departures_from_plan(bundle))
            if judgement.failures:
                raise _Refused
            Bundle.seal(staging, _with_results(bundle.manifest, judgement))
        return judgement

    def _write(self, target: Target, precision: Precision, folder: Path) -> Bundle:
        converter, reference = exporter(target), self.reference
        int8 = precision == "int8"
        graph = quantise(self.graph, self.plan, converter.SCHEME) if int8 else self.graph
        # Always a render: a user's own parity photos must not travel inside the bundle.
        portrait = reference.portraits(parity_faces(None, 1, ()))[0]
        chart = next(case for case in reference.cases if case.name == COLOUR_CHART)
        cases = {"portrait": portrait, "chart": chart}
        manifest = Manifest(
            model=reference.name,
            target=target,
            precision=precision,
            size=reference.size,
            graphs={
                program.name: converter.write(program, precision, folder)
                for program in programs(graph, reference.size, self.split)
            },
            checkpoint_sha256=reference.checkpoint_sha256,
            tools={name: version(name) for name in ("relight", "torch", *converter.PACKAGES)},
            engine=converter.engine(),
            quantisation=self._quantisation() if int8 else None,
            references=tuple(cases),
        )
        bundle = Bundle(folder, manifest)
        for name, case in cases.items():
            write_reference(bundle, name, case.inputs | reference.outputs(case))
        return bundle

    def _quantisation(self) -> Quantisation:
        return Quantisation(
            calibration_set=self.calibration.name,
            calibration_sha256=self.calibration.sha256,
            calibration_photos=tuple(face.source_sha256 for face in self.calibration.faces),
            ranges=self.ranges,
            int8_share=self.plan.int8_share,
            float_layers=tuple(layer.name for layer in self.plan.float_layers),
        )

    def _departures_from_plan(self, bundle: Bundle) -> list[str]:
        """A converter that quietly left layers in float would pass parity all the better."""
        count = exporter(bundle.manifest.target).int8_convolutions
        found = sum(count(bundle.folder / spec.file) for spec in bundle.manifest.graphs.values())
        planned = len(self.plan.int8_layers)
        return [f"{found} convolutions are int8, of {planned} planned"] if found < planned else []


def _with_results(manifest: Manifest, judgement: Judgement) -> Manifest:
    def floor(name: str) -> float:
        measured = min(check.replay[name] for check in judgement.checks)
        return round(min(measured - _REPLAY_SLACK_DB, GATES[manifest.precision].worst_psnr), 1)

    floors = {tensor.name: floor(tensor.name) for tensor in manifest.outputs}
    return manifest.model_copy(update={"parity": judgement.for_manifest(), "replay_psnr": floors})
