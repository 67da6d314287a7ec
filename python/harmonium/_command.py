"""Find the harmonium command, run it, and turn what it says into exceptions and warnings."""

import functools
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

BAD_INPUT = 2  # the command's exit status
WARNING, ERROR = "warning: ", "harmonium: "  # how its messages start


class HarmoniumWarning(UserWarning):
    """A warning from the command, or its verdict that a model is of no use as it is."""


def find_binary() -> str:
    """Return the command that HARMONIUM_BINARY names, or else the wheel's, or else the one on the path."""
    if named := os.environ.get("HARMONIUM_BINARY"):
        if found := shutil.which(named):
            return found
        raise FileNotFoundError(f"HARMONIUM_BINARY is {named!r}, which is not a program; mend it or unset it")
    if found := _bundled_binary() or shutil.which("harmonium"):
        return found
    raise FileNotFoundError(
        "the harmonium command was not found; install the wheel for this platform, "
        "or build ./cmd/harmonium and name it in HARMONIUM_BINARY"
    )


@functools.cache
def _bundled_binary() -> str | None:
    # The environment's scripts need not be on the path, as in a notebook's kernel.
    site = Path(__file__).parent.parent
    places = [site / "bin"]  # where pip install --target puts it, whatever it records
    for wheel in importlib.metadata.distributions(name="harmonium", path=[str(site)]):
        places += [site / file.parent for file in wheel.files or [] if file.name in ("harmonium", "harmonium.exe")]
    return shutil.which("harmonium", path=os.pathsep.join(map(str, places)))


class Workspace:
    """A temporary folder for the files of one call, which is removed however the call ends."""

    def __init__(self, n_threads: int | None = None, verbose: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="harmonium-")
        self._aliases: dict[str, str] = {}
        self._n_threads = n_threads
        self._verbose = verbose

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def path(self, name: str, alias: str | None = None) -> Path:
        """Return a path in the folder. Messages call it by its alias, since the file is gone when they are read."""
        path = Path(self._folder.name, name)
        self.reword(str(path), alias or name)
        return path

    def reword(self, text: str, alias: str) -> None:
        """Replace some text in the command's messages, after any earlier replacements."""
        self._aliases[text] = alias

    def call(self, command: str, *arguments: str | Path) -> str:
        """Run one of the command's sub-commands, and return its standard output."""
        line = [find_binary(), command, *map(str, arguments), *self._common_flags()]
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=self._folder.name) as stdout:
            with subprocess.Popen(
                line,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process:
                try:
                    said = "".join(map(self._relay, process.stderr or []))
                except BaseException:
                    # It must have saved its checkpoint and ended before its folder can be removed.
                    process.terminate()
                    process.communicate()
                    raise
            stdout.seek(0)
            printed = stdout.read()
        self._conclude(process.returncode, said)
        # A line that points into the folder would point at nothing.
        return "".join(line for line in printed.splitlines(keepends=True) if self._folder.name not in line)

    def _common_flags(self) -> list[str]:
        # joblib sets OMP_NUM_THREADS in its workers, so that a parallel search does not oversubscribe the cores.
        inherited = os.environ.get("OMP_NUM_THREADS", "")
        threads = self._n_threads if self._n_threads is not None else inherited if inherited.isdecimal() else 0
        return [f"-threads={threads}", f"-quiet={not self._verbose}"]

    def _relay(self, line: str) -> str:
        for text, alias in self._aliases.items():
            line = line.replace(text, alias)
        if self._verbose:
            sys.stderr.write(line)
        return line

    def _conclude(self, status: int, said: str) -> None:
        before, _, error = f"\n{said}".partition(f"\n{ERROR}")
        if not self._verbose:  # Otherwise they have been shown.
            for warning in re.split(f"^{WARNING}", before, flags=re.MULTILINE)[1:]:
                warnings.warn(warning.strip(), HarmoniumWarning, stacklevel=_depth_in_package())
        if status == BAD_INPUT and error:  # Go's own status after a crash is the same.
            raise ValueError(error.strip())
        if status != 0:
            raise RuntimeError(error.strip() or f"the harmonium command ended with status {status}\n{said}".strip())


def _depth_in_package() -> int:
    """Return the stacklevel at which a warning names the user's line, and not one of ours or scikit-learn's."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("harmonium", "sklearn", "joblib"):
        frame, level = frame.f_back, level + 1
    return level
