"""Put a bundle where the Android or the iOS library looks for it in an app."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from export.errors import ExportError
from runtimes.bundle import MANIFEST, Bundle, BundleError, read_manifest, staged_folder
from runtimes.manifest import Target

_ASSETS = ("src", "main", "assets")
_IOS_MARKS = ("*.xcodeproj", "project.yml", "Info.plist", "*.xcassets", "*.swift")
_FINDER_LITTER = ".DS_Store"


@dataclass(frozen=True)
class App:
    platform: str
    target: Target
    """The only one that its library loads."""
    assets: Path

    @classmethod
    def at(cls, folder: Path) -> "App":
        if not folder.is_dir():
            raise ExportError(f"--app {folder} is not a folder")
        if folder.resolve().parts[-3:] == _ASSETS:
            return cls("Android", "tflite", folder)
        if folder.joinpath(*_ASSETS[:2]).is_dir():
            return cls("Android", "tflite", folder.joinpath(*_ASSETS))
        if any(any(folder.glob(mark)) for mark in _IOS_MARKS):
            return cls("iOS", "coreml", folder)
        raise ExportError(
            f"--app {folder} is neither an Android module, which holds src/main, nor an iOS "
            "app's folder, which holds an Xcode project or Swift files"
        )

    def check_room(self, name: str) -> None:
        """Only an earlier export may be replaced, and only if nothing was added to it."""
        folder = self.assets / name
        if not folder.exists():
            return
        try:
            own = {MANIFEST, *read_manifest(folder).files}
        except BundleError as error:
            raise ExportError(f"{error}, so it will not be replaced") from error
        for path in sorted(folder.rglob("*")):
            known = path.relative_to(folder).as_posix() in own or path.name == _FINDER_LITTER
            if path.is_file() and not known:
                raise ExportError(f"{path} is no part of the bundle there: move it away first")

    def install(self, bundle: Bundle) -> Path:
        """Copy the manifest and the files that it lists: the models and their references."""
        self.check_room(bundle.folder.name)
        folder = self.assets / bundle.folder.name
        with staged_folder(folder) as staging:
            for name in (MANIFEST, *bundle.manifest.files):
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(bundle.folder / name, staging / name)
        return folder
