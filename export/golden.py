"""Golden vectors for the Kotlin and Swift libraries: `python -m export.golden FOLDER`.

The real pipeline relights a few scenes, and what each model answers is recorded. The other
languages play those answers back, and must ask the same questions and reach the same pictures.
"""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage.data import astronaut

from relight.contract import MAP_STRIDE
from relight.light import PRESETS, Light, Lighting
from relight.pipeline.faces import FaceFinder
from relight.pipeline.portrait import Portrait
from relight.pipeline.stream import Stream
from relight.pipeline.subject import SubjectFinder
from relight.shipped import Network, open_shipped
from runtimes.bundle import MANIFEST, Bundle
from runtimes.manifest import GraphSpec, Manifest, ParityResult, Target, TensorSpec
from runtimes.replay import replay, write_reference
from runtimes.runner import Array, RunOptions, Tensors

_LIGHTS = (
    Light(),
    Light(40, 20),
    Light(-130, -35, 2.5, 0.6, "#ff4fa3"),
    Light(90, 0, kelvin=2700),
    Light.from_position(-0.3, 0.8, 0.5, 0.7),
)
_LAYOUTS: dict[Target, tuple[str, str]] = {"tflite": ("NHWC", "NHWC"), "coreml": ("RGB8", "NCHW")}
_FAULT = 1.05  # What a broken accelerator multiplies its outputs by.


class _Spy:
    """Stands in for an object, and tells `listener` of each call and its result."""

    def __init__(self, target: object, listener: Callable[[str, tuple, Any], None]) -> None:
        self._target, self._listener = target, listener

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: object) -> Any:
            result = getattr(self._target, name)(*arguments)
            self._listener(name, arguments, result)
            return result

        return call


class _RecordingNetwork(Network):
    def __init__(self) -> None:
        super().__init__(open_shipped("mobile", RunOptions(threads=1)))
        self.calls: list[Tensors] = []

    def encode(self, image: Array) -> Tensors:
        return {**super().encode(image), "image": image}

    def shade(self, encoding: Tensors, light: Array) -> tuple[Array, Array]:
        features = dict(encoding)
        image = features.pop("image")
        gain, offset = super().shade(features, light)
        self.calls.append({"image": image, "light": light, "gain": gain, "offset": offset})
        return gain, offset


class _Recorder:
    """A shot is one photo or frame, with what the detectors and the segmenter said about it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = 0
        self._shot: dict[str, Any] = {}
        self._flooded = False
        self.network = _RecordingNetwork()
        self.finder = SubjectFinder()
        faces: Any = FaceFinder()
        faces._near.detect = self._detector("near", faces._near.detect)
        faces._far.detect = self._detector("far", faces._far.detect)
        spy: Any = _Spy(faces, self._note_faces)
        self.finder.faces = spy
        segmenter: Any = self.finder.segmenter
        segmenter.look = self._segmenter(segmenter.look)
        segmenter._model = _Spy(segmenter._model, self._note_mask)

    def begin(self, photo: np.ndarray, flooded: bool = False) -> dict[str, Any]:
        height, width, _ = photo.shape
        lists = ("find", "follow", "scan", "near", "far", "masks", "pictures")
        self._shot = {"photo": self._save(photo), "width": width, "height": height}
        self._shot |= {name: [] for name in lists}
        self._flooded = flooded
        return self._shot

    def expect(self, lighting: Lighting, picture: np.ndarray) -> None:
        self._shot["pictures"].append({"lighting": asdict(lighting), "file": self._save(picture)})

    def _save(self, array: np.ndarray) -> str:
        self._files += 1
        array.tofile(self._folder / f"{self._files}.bin")
        return f"{self._files}.bin"

    def _detector(self, name: str, detect: Callable[..., Any]) -> Callable[..., Any]:
        def recorded(photo: object, window: object) -> Any:
            self._shot[name].append({"window": window, "faces": detect(photo, window)})
            return self._shot[name][-1]["faces"]

        return recorded

    def _segmenter(self, look: Callable[..., Any]) -> Callable[..., Any]:
        def recorded(photo: object, window: object, *others: object) -> Any:
            self._shot["masks"].append({"window": window})
            return look(photo, window, *others)

        return recorded

    def _note_faces(self, method: str, _: tuple, result: Any) -> None:
        if method == "follow":
            self._shot["follow"].append([result] if result else [])
        else:
            self._shot[method.removesuffix("_close_up")] += result

    def _note_mask(self, _method: str, _arguments: tuple, outputs: list[np.ndarray]) -> None:
        if self._flooded:
            outputs[0][:] = 1  # As the model does before a dark, colourless backdrop.
        self._shot["masks"][-1] |= {"side": len(outputs[0]), "file": self._save(outputs[0])}


def _on_a_wall(width: int, height: int, *corners: tuple[int, int]) -> np.ndarray:
    person = astronaut()[10:270, 140:320]
    wall = np.full((height, width, 3), (196, 190, 176), np.uint8)
    for left, top in corners:
        wall[top : top + 260, left : left + 180] = person[: height - top]
    return wall


def _stills(recorder: _Recorder) -> Iterator[tuple[str, dict[str, Any]]]:
    grey = np.repeat(astronaut()[50:200, 150:300, 1:2], 3, 2)
    for name, photo in {
        "portrait": cv2.resize(astronaut(), (1023, 1001)),
        "group": _on_a_wall(1301, 803, (431, 305), (590, 330)),
        "grey close-up": grey,
        "burnt out": cv2.convertScaleAbs(astronaut()[:300, 80:380], alpha=1.5),
        "flooded mask": _on_a_wall(640, 360, (230, 60)),
    }.items():
        shot = recorder.begin(photo, flooded=name == "flooded mask")
        subject = recorder.finder.find(photo, recorder.network.size)
        portrait = Portrait(recorder.network, photo, subject, None)
        for lighting in (portrait.suggested, PRESETS["neon"], Lighting((Light(-65, 10, 3),), 0)):
            recorder.expect(lighting, portrait.relight(lighting))
        yield name, shot


def _frames(recorder: _Recorder) -> Iterator[dict[str, Any]]:
    """One person drifts, a second comes, the first leaves, and then there are two cuts."""
    people = [[(40 + 5 * step, 60)] for step in range(3)]
    people += [[(55, 60), (400, 80)]] * 4 + [[(403, 81)]] * 6
    frames = [_on_a_wall(641, 361, *corners) for corners in people]
    frames += [astronaut()[:361, :500], np.zeros((361, 500, 3), np.uint8)]
    stream, random = Stream(recorder.network, recorder.finder), np.random.default_rng(0)
    for index, clean in enumerate(frames):
        frame = np.clip(clean + random.normal(0, 2, clean.shape), 0, 255).astype(np.uint8)
        lighting, seconds = PRESETS["loop" if index < 5 else "split"], index * 0.15
        shot = recorder.begin(frame)
        recorder.expect(lighting, stream.relight(frame, lighting, timestamp=seconds))
        yield shot | {"seconds": seconds, "face_count": stream.face_count}


def _write_bundle(folder: Path, target: Target, network: _RecordingNetwork) -> dict[str, float]:
    """Its references are the network's recorded calls. Returns a faulty backend's scores."""

    def tensor(name: str, layout: str, side: int = 0) -> TensorSpec:
        shape = (1, 3, side, side) if side else (1, 4)
        return TensorSpec.model_validate({"name": name, "shape": shape, "layout": layout})

    size, (image_layout, layout) = network.size, _LAYOUTS[target]
    image, light = tensor("image", image_layout, size), tensor("light", "NC")
    features = tensor("features", layout, size)
    maps = tuple(tensor(name, layout, size // MAP_STRIDE) for name in ("gain", "offset"))
    manifest = Manifest(
        model="mobile",
        target=target,
        precision="fp16",
        size=size,
        graphs={"relight": GraphSpec(file="model", inputs=(image, light), outputs=maps)},
        checkpoint_sha256="",
        parity=(ParityResult(backend="recording", evidence="simulated", mean_psnr=60),),
        references=tuple(f"call_{index}" for index in range(len(network.calls))),
        replay_psnr={"gain": 45, "offset": 45},
    )
    for case, tensors in zip(manifest.references, network.calls, strict=True):
        write_reference(Bundle(folder, manifest), case, tensors)
    (folder / "model").write_text("The tests answer in this model's place.")
    bundle = Bundle.seal(folder, manifest)
    graphs = {
        "encode": GraphSpec(file="model", inputs=(image,), outputs=(features,)),
        "shade": GraphSpec(file="model", inputs=(features, light), outputs=maps),
    }
    split = bundle.manifest.model_copy(update={"graphs": graphs})
    (folder / f"split-{MANIFEST}").write_text(split.model_dump_json())
    answers = iter(network.calls)
    return replay(bundle, lambda _: {name: x * _FAULT for name, x in next(answers).items()})


def write_vectors(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    recorder = _Recorder(folder)
    vectors = {
        "lights": [asdict(it) | {"position": it.position, "power": it.power} for it in _LIGHTS],
        "presets": {name: asdict(lighting) for name, lighting in PRESETS.items()},
        "stills": dict(_stills(recorder)),
        "frames": list(_frames(recorder)),
        "fault": _FAULT,
    }
    for target in _LAYOUTS:
        vectors["faulty_scores"] = _write_bundle(folder / target, target, recorder.network)
    (folder / "vectors.json").write_text(json.dumps(vectors))


if __name__ == "__main__":
    write_vectors(Path(sys.argv[1]))
