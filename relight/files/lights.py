"""Reads a lighting from a TOML file (docs/lights.md)."""

import json
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from relight.errors import LightError
from relight.light import DEFAULT_AMBIENT, Light, Lighting

FORMAT_VERSION = 1


def read_lights(path: Path | str) -> Lighting:
    try:
        return parse_lights(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise LightError(f"{path}: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, LightError) as error:
        raise LightError(f"{path}: {error}") from error


def parse_lights(document: Mapping[str, Any]) -> Lighting:
    _check_keys(document, ("version", "ambient", "light"))
    if (version := document.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise LightError(f"version is {version!r}, and this relight reads version {FORMAT_VERSION}")
    tables = document.get("light")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise LightError("each light needs a [[light]] table")
    lights = tuple(_light(number, table) for number, table in enumerate(tables, 1))
    return Lighting(lights, document.get("ambient", DEFAULT_AMBIENT))


def format_lights(lighting: Lighting) -> str:
    lines = [f"version = {FORMAT_VERSION}", f"ambient = {lighting.ambient}"]
    for light in lighting.lights:
        lines += ["", "[[light]]"]
        lines += [f"{name} = {json.dumps(value)}" for name, value in asdict(light).items()]
    return "\n".join(lines) + "\n"


def _light(number: int, table: dict[str, Any]) -> Light:
    table = {"colour" if key == "color" else key: value for key, value in table.items()}
    try:
        _check_keys(table, [field.name for field in fields(Light)])
        return Light(**table)
    except LightError as error:
        raise LightError(f"light {number}: {error}") from error


def _check_keys(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise LightError(f"{key!r} is not one of {', '.join(known)}")
