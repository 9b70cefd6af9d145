"""The paper's test protocol: lights on planes inside and outside its training volume."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from relight.contract import RIG_RADIUS_METRES
from relight.cycles.scenes import Scene
from relight.errors import DatasetError
from relight.evaluation.pairs import PAIRS_FILE, as_bright_as, encoded
from relight.light import Light
from relight.stage.rig import FIELD_OF_VIEW, PANEL_RADIUS, POINT_RADIUS
from runtimes.atomic import write_atomically

_SAMPLES = 8
_FRONTAL = (0, 1, 0, POINT_RADIUS)
_SOFT_INPUT = (0.3, 2, 0.5, PANEL_RADIUS)


def protocol_lights(per_plane: int) -> np.ndarray:
    """(6 * per_plane, 3): rings at three depths, then arcs at three heights."""
    turn = (np.arange(per_plane) + 0.5) / per_plane * np.pi
    level = np.ones(per_plane)
    rings = [(np.cos(2 * turn), y * level, np.sin(2 * turn)) for y in (0.4, 1.0, 1.5)]
    arcs = [(np.cos(turn), np.sin(turn), z * level) for z in (-1.5, 0.75, 1.5)]
    return np.hstack([*rings, *arcs]).T


def _run_cycles(blender: Path, scene: Scene, lights: np.ndarray, size: int) -> np.ndarray:
    """(L, size, size, 4) linear pictures, for lights given as the paper's x, y, z and a radius."""
    placed = lights[:, [0, 2, 1, 3]] * [*[RIG_RADIUS_METRES] * 3, 1]
    settings = {"size": size, "samples": _SAMPLES, "field": FIELD_OF_VIEW / 100}
    arrays: dict[str, Any] = {**scene, **settings, "lights": placed}
    with TemporaryDirectory() as scratch:
        scene_file, out = Path(scratch, "scene.npz"), Path(scratch, "pictures.npy")
        np.savez(scene_file, **arrays)
        script = Path(__file__).with_name("blender_script.py")
        run = subprocess.run(
            [blender, "-I", script, scene_file, out], capture_output=True, text=True
        )
        if run.returncode:
            reason = run.stderr.strip().rpartition("\n")[2]
            raise DatasetError(f"{blender} could not render with bpy: {reason}")
        return np.load(out)


def write_pairs(
    folder: Path, name: str, group: str, pictures: np.ndarray, positions: np.ndarray
) -> None:
    """Adds one subject to the folder's listing. `pictures` is frontal, input, then the targets."""
    frontal, soft, *targets = pictures[..., :3]
    files = {"input": f"{name}/input.png", "mask": f"{name}/mask.png"}
    (folder / name).mkdir(parents=True, exist_ok=True)
    Image.fromarray(encoded(as_bright_as(soft, frontal))).save(folder / files["input"])
    Image.fromarray((pictures[0, ..., 3] * 255).round().astype(np.uint8)).save(
        folder / files["mask"]
    )
    path = folder / PAIRS_FILE
    pairs = json.loads(path.read_bytes())["pairs"] if path.exists() else []
    for index, (target, position) in enumerate(zip(targets, positions.tolist(), strict=True)):
        light, file = Light.from_position(*position), f"{name}/{index:02}.png"
        Image.fromarray(encoded(target)).save(folder / file)
        placement = {key: getattr(light, key) for key in ("azimuth", "elevation", "distance")}
        pairs.append(
            {**files, "target": file, **placement, "intensity": light.distance**2, "group": group}
        )
    listing = json.dumps({"format_version": 1, "pairs": pairs}, indent=1)
    write_atomically(path, listing.encode())


def render_subject(blender: Path, scene: Scene, positions: np.ndarray, size: int) -> np.ndarray:
    targets = np.column_stack([positions, np.full(len(positions), POINT_RADIUS)])
    return _run_cycles(blender, scene, np.vstack([_FRONTAL, _SOFT_INPUT, targets]), size)
