"""Call the harmonium command from a notebook, and read what it writes."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WORK = Path(tempfile.mkdtemp(prefix="harmonium-"))


def harmonium(*args: str | Path) -> str:
    """Run the installed command, or else the checkout's, and return its standard output."""
    installed = shutil.which("harmonium")
    command = [installed] if installed else ["go", "-C", str(CHECKOUT), "run", "./cmd/harmonium"]
    done = subprocess.run([*command, *map(str, args)], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    for line in done.stderr.splitlines():
        if line.startswith("warning:"):
            print(line)
    return done.stdout


def write(config: str) -> Path:
    """Save a config in a new folder under WORK."""
    path = Path(tempfile.mkdtemp(dir=WORK)) / "experiment.yaml"
    path.write_text(config, encoding="utf-8")
    return path


def run(config: str, *overrides: str) -> Path:
    """Run a config with each key=value of overrides, print its summary, and return the run's folder."""
    path = write(config)
    out = path.parent / "run"
    print(harmonium("run", "-quiet", "-config", path, "-out", out, *(f"-set={o}" for o in overrides)))
    return out


def metrics(folder: Path) -> dict[str, float]:
    """Read a run's metrics."""
    result: dict[str, float] = json.loads((folder / "result.json").read_text(encoding="utf-8"))["metrics"]
    return result
