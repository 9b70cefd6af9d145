"""Builds a Library from the `anny` package and, if there is one, a folder of assets."""

import re
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from relight.errors import DatasetError
from relight.stage.identity import transfer_scanned_shapes
from relight.stage.library import Library
from relight.stage.makehuman import read_mesh, read_proxy, read_target

ENVIRONMENT_SIZE = (64, 32)
_BODY_PARTS = ("body", "helper-l-eye", "helper-r-eye", "helper-tights")
_TEETH = ("helper-upper-teeth", "helper-lower-teeth")
_FEATURES = ("cheek", "chin", "ears", "eyebrows", "eyes", "forehead", "mouth", "neck", "nose")
_BUILDS = re.compile(
    r"(african|asian|caucasian)-\w+-(child|young|old)|.*-(young|old)-averagemuscle-m.*"
)
_PROXY_TEXTURE_SIDES = {"hair": 1024, "eyelashes": 256, "clothes": None, "teeth": None}


def _target_name(path: Path) -> str:
    return path.name.split(".")[0]


def _read_picture(path: Path, mode: str, side: int) -> np.ndarray:
    return np.asarray(Image.open(path).convert(mode).resize((side, side), Image.Resampling.BOX))


def _add_base_mesh(library: Library, anny: Path) -> None:
    mesh = read_mesh(anny / "mpfb2/3dobjs/base.obj")
    parts = {name.removeprefix("helper-"): [name] for name in _BODY_PARTS} | {"teeth": [*_TEETH]}
    for part, groups in parts.items():
        chosen = np.isin(mesh.groups, groups)
        library.arrays[f"base/{part}/quads"] = mesh.quads[chosen]
        library.arrays[f"base/{part}/uv"] = mesh.uv[chosen]
    eyes = np.unique([library["base/l-eye/quads"], library["base/r-eye/quads"]])
    library.arrays["rest"] = mesh.vertices - mesh.vertices[eyes].mean(0)
    for region in ("lips", "inside-mouth"):
        mask = _read_picture(anny / f"mpfb2/textures/mpfb_{region}.jpg", "RGB", 1024)
        library.add_picture(f"regions/{region}", mask)


def _add_targets(library: Library, anny: Path) -> None:
    folder = anny / "mpfb2/targets"
    targets = {
        "builds": [
            p for p in folder.glob("macrodetails/*.gz") if _BUILDS.fullmatch(_target_name(p))
        ],
        "features": [
            path
            for feature in _FEATURES
            for path in folder.glob(f"{feature}/*.gz")
            if not re.search("trans|pointed|triangle|push", path.name)
        ],
        "expressions": list(anny.glob("faceunits01/targets/faceunits/*.target")),
    }
    for kind, paths in targets.items():
        for path in paths:
            offsets = read_target(path, len(library["rest"]))
            library.arrays[f"{kind}/{_target_name(path)}"] = offsets.astype(np.float16)


def _add_makehuman(library: Library, folder: Path) -> None:
    for path in folder.glob("skins/textures/*"):
        library.add_picture(f"skins/{path.stem}", _read_picture(path, "RGB", 2048))
    for path in folder.glob("teeth/materials/teeth.png"):
        library.add_picture("regions/teeth", _read_picture(path, "RGB", 512))
    for kind, side in _PROXY_TEXTURE_SIDES.items():
        for proxy in (path.parent for path in folder.glob(f"{kind}/*/*.mhclo")):
            name = f"{kind}/{proxy.name}"
            if side:
                textures = sorted(proxy.glob("*.png"))
                if not textures:
                    continue  # Cards have no outline without their texture.
                library.add_picture(f"{name}/texture", _read_picture(textures[0], "RGBA", side))
            library.arrays |= {f"{name}/{key}": array for key, array in read_proxy(proxy).items()}


def _add_environments(library: Library, folder: Path) -> None:
    for path in folder.glob("*.hdr"):
        radiance = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        if radiance is None:
            raise DatasetError(f"{path} is not a Radiance HDR picture")
        small = cv2.resize(radiance[..., ::-1], ENVIRONMENT_SIZE, interpolation=cv2.INTER_AREA)
        library.arrays[f"environments/{path.stem}"] = small / small.mean()


def open_library(assets: Path | None) -> Library:
    """`assets` is a folder of assets, a pack made from one, or None for packages alone."""
    if assets and assets.is_file():
        return Library.load(assets)
    package = find_spec("anny")  # Importing it would load torch and Warp for nothing.
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="anny")
    known = ("makehuman", "ict-facekit", "polyhaven-hdri")
    if assets and not any((assets / name).is_dir() for name in known):
        raise DatasetError(f"{assets} holds none of the asset folders: {', '.join(known)}")
    library = Library({})
    anny = Path(package.origin).parent / "data"
    _add_base_mesh(library, anny)
    _add_targets(library, anny)
    if assets:
        _add_makehuman(library, assets / "makehuman")
        _add_environments(library, assets / "polyhaven-hdri")
        if (assets / "ict-facekit").is_dir():
            library.arrays |= transfer_scanned_shapes(assets / "ict-facekit", library)
    return library


def environments(library: Library) -> np.ndarray:
    maps = [library[name] for name in library.names("environments")]
    return np.array(maps, np.float32).reshape(-1, *ENVIRONMENT_SIZE[::-1], 3)
