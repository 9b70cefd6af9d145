"""Runs the estimator over lit people, and gathers its figures, box plots and pictures."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from rich.table import Table
from rich.text import Text

from relight.errors import DatasetError, NoFaceError
from relight.estimation import balls
from relight.estimation.estimator import Estimator
from relight.evaluation.light_metrics import measure_light
from relight.evaluation.lit_people import LitPerson
from relight.evaluation.report import FORMAT_VERSION

_PLOTTED = ("map_si_rmse", "specular_si_rmse", "diffuse_si_rmse", "colour_degrees", "key_degrees")
_BALL = 64

Row = tuple[str, str]  # Result, group.


@dataclass
class LightReport:
    values: dict[Row, list[dict[str, float]]]
    without_a_face: list[str]

    def means(self) -> dict[Row, dict[str, float]]:
        return {
            row: {name: float(np.mean([case[name] for case in cases])) for name in cases[0]}
            for row, cases in sorted(self.values.items())
        }

    def as_json(self) -> dict[str, object]:
        rows = [
            {"result": row[0], "group": row[1], "portraits": len(self.values[row]), **means}
            for row, means in self.means().items()
        ]
        return {
            "format_version": FORMAT_VERSION,
            "without_a_face": self.without_a_face,
            "figures": rows,
        }

    def table(self) -> Table:
        means = self.means()
        count, missed = len(self.values["estimate", "all"]), len(self.without_a_face)
        headings = (name.replace("_", "\n") for name in means["estimate", "all"])
        caption = f"{count} portraits; no face was found in {missed} more"
        table = Table("result", "group", *headings, caption=caption, box=None, pad_edge=False)
        for row, figures in means.items():
            table.add_row(*map(Text, row), *(f"{value:#.3g}" for value in figures.values()))
        return table

    def box_plots(self) -> Figure:
        """Each measure over skin tones, then over gender."""
        figure = Figure((3 * len(_PLOTTED), 6), layout="constrained")
        grid = np.asarray(figure.subplots(2, len(_PLOTTED), sharey="col"))
        for axes, kind in zip(grid, ("skin ", "gender "), strict=True):
            groups = sorted({group for _, group in self.values if group.startswith(kind)})
            for plot, name in zip(axes, _PLOTTED, strict=True):
                samples = [[case[name] for case in self.values["estimate", g]] for g in groups]
                labels = [group.removeprefix(kind) for group in groups]
                plot.boxplot(samples, tick_labels=labels, showmeans=True, flierprops={"ms": 2})
                plot.set(title=name, xlabel="skin tone, light to dark" if kind == "skin " else "")
        return figure


def evaluate_light(estimator: Estimator, people: Iterable[LitPerson]) -> LightReport:
    """The baseline answers with the mean of the true maps, which no estimator gets to see."""
    cases, without_a_face = [], []
    for person in people:
        try:
            estimate = estimator.estimate(person.image, mask=person.mask).radiance
        except NoFaceError:
            without_a_face.append(person.name)
            continue
        groups = {"all", person.place or "all", f"skin {person.skin}", f"gender {person.gender}"}
        cases.append((groups, estimate, person.radiance))
    if not cases:
        raise DatasetError("there is no portrait with a face to measure")
    mean_map = np.mean([truth for *_, truth in cases], 0)
    values = defaultdict(list)
    for groups, estimate, truth in cases:
        for result, radiance in (("estimate", estimate), ("mean map", mean_map)):
            figures = measure_light(radiance, truth)
            for group in groups:
                values[result, group].append(figures)
    return LightReport(dict(values), without_a_face)


def fairness_sheet(estimator: Estimator, rows: list[list[LitPerson]]) -> Image.Image:
    """Each row is one environment: its true balls, then each person above their estimate's."""
    side = 3 * _BALL
    sheet = Image.new("RGB", ((len(rows[0]) + 1) * side, len(rows) * (side + _BALL)))
    for y, row in enumerate(rows):
        top = y * (side + _BALL)
        sheet.paste(Image.fromarray(balls.picture(row[0].radiance, _BALL)), (0, top + side))
        for x, person in enumerate(row, 1):
            sheet.paste(Image.fromarray(person.image).resize((side, side)), (x * side, top))
            with suppress(NoFaceError):
                estimate = estimator.estimate(person.image, mask=person.mask)
                sheet.paste(Image.fromarray(estimate.spheres(_BALL)), (x * side, top + side))
    return sheet
