"""A bundle: a folder of model files and the manifest that vouches for them."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from pydantic import ValidationError

from runtimes.atomic import write_atomically
from runtimes.errors import UserError
from runtimes.manifest import FORMAT_VERSION, Manifest
from runtimes.runner import Runner, RunOptions

MANIFEST = "manifest.json"


class BundleError(UserError):
    pass


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def load(cls, folder: str | Path) -> "Bundle":
        """Read the manifest, and check every file against its hash."""
        bundle = cls(Path(folder), read_manifest(Path(folder)))
        for name, digest in bundle.manifest.files.items():
            path = bundle.folder / name
            if not path.is_file():
                raise BundleError(f"{path} is missing: copy or export the bundle again")
            if sha256(path) != digest:
                raise BundleError(
                    f"{path} is truncated or altered: copy or export the bundle again"
                )
        return bundle

    @classmethod
    def seal(cls, folder: Path, manifest: Manifest) -> "Bundle":
        """Write the manifest, with the hash of every file in the folder."""
        paths = sorted(p for p in folder.rglob("*") if p.is_file() and p != folder / MANIFEST)
        files = {path.relative_to(folder).as_posix(): sha256(path) for path in paths}
        manifest = manifest.model_copy(update={"files": files})
        write_atomically(folder / MANIFEST, manifest.model_dump_json(indent=1).encode())
        return cls(folder, manifest)

    def model_bytes(self) -> int:
        """The size of what an app ships: the model files, without the references."""
        graphs = {spec.file for spec in self.manifest.graphs.values()}
        paths = (p for p in self.folder.rglob("*") if p.relative_to(self.folder).parts[0] in graphs)
        return sum(path.stat().st_size for path in paths if path.is_file())

    def open(self, options: RunOptions | None = None) -> dict[str, Runner]:
        """A runner for each graph, in the order in which they run."""
        backend = import_module(BACKENDS[self.manifest.target])
        return {
            name: backend.open_graph(self, spec, options or RunOptions())
            for name, spec in self.manifest.graphs.items()
        }


BACKENDS = {
    "onnx": "runtimes.onnx_runtime",
    "tflite": "runtimes.litert",
    "coreml": "runtimes.coreml",
    "tensorrt": "runtimes.tensorrt",
}
"""Each module has `open_graph` and `accelerators`, and is imported only when it is needed."""


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden empty folder, which takes the bundle's place if the block succeeds."""
    folder = folder.resolve()
    if folder.exists() and not (folder / MANIFEST).is_file():
        raise BundleError(f"{folder} exists and is not a bundle, so it will not be replaced")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        staging = Path(scratch, folder.name)
        staging.mkdir()
        yield staging
        if folder.exists():
            folder.rename(f"{staging}.old")
        staging.rename(folder)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise BundleError(f"{folder} is not a bundle: it has no {MANIFEST}")
    try:
        return Manifest.read(path.read_bytes(), FORMAT_VERSION, folder)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise BundleError(f"{path} is damaged ({where}: {problem['msg']})") from error
