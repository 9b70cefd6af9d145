"""One Android device, through `adb`."""

import re
import secrets
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from runtimes.errors import UserError

_TIMEOUT_SECONDS = 600
_THERMAL_STATES = ("none", "light", "moderate", "severe", "critical", "emergency", "shutdown")


class AdbError(UserError):
    pass


def _adb(*arguments: str) -> str:
    if not shutil.which("adb"):
        raise AdbError("adb is not on PATH: install Android's platform tools")
    try:
        done = subprocess.run(
            ["adb", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise AdbError(f"adb gave no answer in {_TIMEOUT_SECONDS} seconds") from error
    if done.returncode:
        lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
        raise AdbError(next((line for line in lines if line.startswith("ERROR")), lines[-1]))
    return done.stdout


def _attached() -> dict[str, str]:
    """Each device's state, by serial."""
    return dict(re.findall(r"^(\S+)\t(.+?)\s*$", _adb("devices"), re.MULTILINE))


@dataclass(frozen=True)
class Device:
    serial: str

    @classmethod
    def find(cls, serial: str | None) -> "Device":
        states = _attached()
        if not states:
            raise AdbError("no Android device is attached: plug one in and turn on USB debugging")
        if serial is None and len(states) == 1:
            (serial,) = states
        if serial is None or serial not in states:
            raise AdbError(f"choose a device with --serial: {', '.join(states)}")
        if states[serial] == "unauthorized":
            raise AdbError(f"{serial} is unauthorised: accept the USB debugging prompt on it")
        if states[serial] != "device":
            raise AdbError(f"{serial} is not ready: adb says {states[serial]}")
        return cls(serial)

    def shell(self, *words: str) -> str:
        return self._call("shell", shlex.join(words))

    def push(self, local: Path, remote: str) -> None:
        self._call("push", str(local.resolve()), remote)

    def pull(self, remote: str, local: Path) -> bytes:
        self._call("pull", remote, str(local.resolve()))
        return local.read_bytes()

    def describe(self) -> str:
        names = ("ro.product.model", "ro.soc.model", "ro.build.version.release")
        model, chip, release = (self.shell("getprop", name).strip() for name in names)
        return f"{model} ({chip or 'unnamed chip'}), Android {release}"

    def thermal_state(self) -> str:
        status = re.search(r"Thermal Status: ([0-6])", self.shell("dumpsys", "thermalservice"))
        return _THERMAL_STATES[int(status[1])] if status else "unknown"

    @contextmanager
    def scratch_folder(self) -> Iterator[str]:
        folder = f"/data/local/tmp/relight-{secrets.token_hex(4)}"
        self.shell("mkdir", folder)
        try:
            yield folder
        finally:
            with suppress(
                AdbError, DeviceLostError
            ):  # An unplugged device must not hide the first error.
                self.shell("rm", "-r", folder)

    def _call(self, *arguments: str) -> str:
        try:
            return _adb("-s", self.serial, *arguments)
        except AdbError as error:
            if _attached().get(self.serial) != "device":
                raise DeviceLostError(f"{self.serial} was unplugged during the run") from error
            raise


class DeviceLostError(UserError):
    pass
