"""A bundle: a folder of model files and the manifest that vouches for them."""

import hashlib
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel, ValidationError

from runtimes.atomic import write_atomically
from runtimes.errors import UserError
from runtimes.manifest import FORMAT_VERSION, Manifest
from runtimes.runner import Runner, RunOptions

MANIFEST = "manifest.json"


class BundleError(UserError):
    pass


class _Versioned(BaseModel):
    format_version: int


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def load(cls, folder: str | Path) -> "Bundle":
        """Read the manifest, and check every file against its hash."""
        bundle = cls(Path(folder), _read_manifest(Path(folder) / MANIFEST))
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

    def open(self, options: RunOptions | None = None) -> dict[str, Runner]:
        """A runner for each graph, in the order in which they run."""
        backend = import_module(BACKENDS[self.manifest.target])
        return {
            name: backend.open_graph(self, spec, options or RunOptions())
            for name, spec in self.manifest.graphs.items()
        }


BACKENDS = {"onnx": "runtimes.onnx_runtime", "tflite": "runtimes.litert"}
"""Each module has `open_graph` and `accelerators`, and is imported only when it is needed."""


def _read_manifest(path: Path) -> Manifest:
    if not path.is_file():
        raise BundleError(f"{path.parent} is not a bundle: it has no {MANIFEST}")
    content = path.read_bytes()
    try:
        version = _Versioned.model_validate_json(content).format_version
        if version > FORMAT_VERSION:
            raise BundleError(
                f"{path.parent} has bundle format {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade relight"
            )
        return Manifest.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise BundleError(f"{path} is damaged ({where}: {problem['msg']})") from error
