"""Run or check any config, as the command line does."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harmonium._command import Workspace
from harmonium._config import as_yaml, flatten, overrides
from harmonium._result import Result, read_result

Config = str | os.PathLike[str] | Mapping[str, Any]


def run(
    config: Config,
    settings: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    n_threads: int | None = None,
    verbose: bool = False,
) -> Result:
    """Run an experiment or a study, as ``harmonium run`` does.

    Parameters
    ----------
    config : str, path or dict
        YAML text, a YAML file, or what such a file would hold.
    settings : dict, optional
        Overrides, as for ``-set``: ``{"train.epochs": 10}``.
    out : path, optional
        A new folder in which to keep the run's files. By default none is kept.
    resume : bool
        Go on from whatever ``out`` holds.
    n_threads : int, optional
        By default ``OMP_NUM_THREADS``, or else every core.
    verbose : bool
        Show progress on standard error.
    """
    with Workspace(n_threads, verbose) as workspace:
        return run_in(workspace, config, settings, out, resume)


def check(config: Config, settings: Mapping[str, Any] | None = None) -> str:
    """Examine a config without training, as ``harmonium check`` does, and return what was found."""
    with Workspace() as workspace:
        return workspace.call("check", *_config_flags(workspace, config, settings))


def run_in(
    workspace: Workspace,
    config: Config,
    settings: Mapping[str, Any] | None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
) -> Result:
    """Run a config that may name files of the workspace."""
    folder = workspace.path("run") if out is None else Path(out)
    summary = workspace.call("run", *_config_flags(workspace, config, settings), "-out", folder, f"-resume={resume}")
    return read_result(folder, summary)


def _config_flags(workspace: Workspace, config: Config, settings: Mapping[str, Any] | None) -> list[str]:
    flags = overrides(flatten(settings))
    if isinstance(config, os.PathLike) or isinstance(config, str) and _names_a_file(config):
        return ["-config", os.fspath(config), *flags]
    text = config if isinstance(config, str) else as_yaml(config)
    path = workspace.path("config.yaml", alias="config")
    path.write_text(text, encoding="utf-8")
    if not isinstance(config, str):
        workspace.reword("config:1: ", "")  # A dict has no lines.
    # Relative paths would otherwise start from the temporary folder.
    return ["-config", str(path), *overrides({"paths_from": Path.cwd()}), *flags]


def _names_a_file(text: str) -> bool:
    return "\n" not in text and text.endswith((".yaml", ".yml"))
