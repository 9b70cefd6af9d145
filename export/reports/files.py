"""The JSON file and the HTML page."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from export.reports.terminal import checks_by_kind
from runtimes.atomic import write_atomically
from runtimes.extras import needs_extra

if TYPE_CHECKING:
    from export.parity.judge import Judgement

FORMAT_VERSION = 1


def write_json(path: Path, **content: object) -> None:
    document = to_jsonable_python({"format_version": FORMAT_VERSION, **content})
    write_atomically(path, json.dumps(document, indent=1).encode())


def write_html(path: Path, template: str, **content: object) -> None:
    with needs_extra("onnx"):
        from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    write_atomically(path, pages.get_template(template).render(content).encode())


def write_parity(judgements: Sequence["Judgement"], json: Path | None, html: Path | None) -> None:
    if json:
        write_json(json, bundles=[_without_pictures(judgement) for judgement in judgements])
    if html:
        write_html(html, "parity.html", judgements=judgements, tables=checks_by_kind(judgements))


def _without_pictures(judgement: "Judgement") -> dict[str, Any]:
    record = asdict(judgement)
    for check in record["checks"]:
        check["worst"] = check["worst"]["case"]
    return {"passed": not judgement.failures, **record}
