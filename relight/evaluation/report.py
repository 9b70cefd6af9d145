"""Runs a model over test pairs, and gathers its figures and pictures."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageOps
from rich.table import Table
from rich.text import Text

from relight.errors import DatasetError, NoFaceError
from relight.evaluation.metrics import Lpips, measure, shadow_edges
from relight.evaluation.pairs import Pair
from relight.pipeline.relighter import Relighter

FORMAT_VERSION = 1
_SHEET_ROWS = 12
_TILE = 256

Row = tuple[str, str, str]  # Result, region, group.


@dataclass
class Report:
    pairs: int = 0
    without_a_face: list[str] = field(default_factory=list)
    values: dict[Row, dict[str, list[float]]] = field(default_factory=dict)
    pictures: list[list[np.ndarray]] = field(default_factory=list)

    def add(self, row: Row, figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            self.values.setdefault(row, defaultdict(list))[name].append(figure)

    def means(self) -> dict[Row, dict[str, float]]:
        rows = {}
        for row, figures in sorted(self.values.items()):
            means = {name: float(np.mean(values)) for name, values in figures.items()}
            # A ratio of means: one nearly black target would swamp a mean of ratios.
            means["relative_rmse"] = means["mse"] ** 0.5 / max(means.pop("brightness"), 1e-3)
            rows[row] = means
        return rows

    def as_json(self) -> dict[str, object]:
        rows = [
            {"result": result, "region": region, "group": group, **means}
            for (result, region, group), means in self.means().items()
        ]
        counts = {"pairs": self.pairs, "without_a_face": self.without_a_face}
        return {"format_version": FORMAT_VERSION, **counts, "figures": rows}

    def table(self) -> Table:
        means = self.means()
        measures = list(dict.fromkeys(name for row in means.values() for name in row))
        caption = f"{self.pairs} pairs; no face was found in {len(self.without_a_face)} inputs"
        headings = (name.replace("_", "\n") for name in measures)
        table = Table("result", "region", "group", *headings, caption=caption, box=None)
        for row, figures in means.items():
            cells = (f"{figures[name]:.4f}" if name in figures else "" for name in measures)
            table.add_row(*map(Text, row), *cells)
        return table

    def sheet(self) -> Image.Image:
        """Each row is the input, then the result and the truth for each light."""
        width = max(map(len, self.pictures))
        sheet = Image.new("RGB", (width * _TILE, len(self.pictures) * _TILE))
        for y, row in enumerate(self.pictures):
            for x, picture in enumerate(row):
                tile = ImageOps.pad(Image.fromarray(picture), (_TILE, _TILE))
                sheet.paste(tile, (x * _TILE, y * _TILE))
        return sheet


def evaluate(relighter: Relighter, pairs: Iterable[Pair], lpips: Lpips | None) -> Report:
    report = Report()
    for pair in pairs:
        try:
            portrait = relighter.prepare(pair.image, mask=pair.mask)
        except NoFaceError:
            report.without_a_face.append(pair.name)
            continue
        regions = {"frame": np.ones(pair.image.shape[:2], bool)}
        if pair.mask is not None and pair.mask.max() > 127:
            regions["mask"] = pair.mask > 127
        pictures = [pair.image]
        for light, target in pair.targets:
            relit, edges = portrait.relight(light, ambient=0), shadow_edges(pair.image, target)
            for result, picture in (("relit", relit), ("unchanged", pair.image)):
                for region, figures in measure(picture, target, regions, edges, lpips).items():
                    for group in {"all", pair.group or "all"}:
                        report.add((result, region, group), figures)
            pictures += [relit, target]
            report.pairs += 1
        if len(report.pictures) < _SHEET_ROWS:
            report.pictures.append(pictures)
    if not report.pairs:
        raise DatasetError("there is no pair with a face to measure")
    return report
