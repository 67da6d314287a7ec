"""Spell Python values as a config and its overrides."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np


def as_yaml(value: Any) -> str:
    """Return a value as JSON, which is YAML too."""
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise ValueError(f"a config holds numbers, text, lists and dicts, and not {value!r}")


def flatten(config: Mapping[str, Any] | None, prefix: str = "") -> dict[str, Any]:
    """Return the settings of a config by their dotted keys, whether it nests them or not."""
    if config is not None and not isinstance(config, Mapping):
        raise ValueError(f"the settings must be a dict, such as {{'train.epochs': 10}}, and not {config!r}")
    settings: dict[str, Any] = {}
    for name, value in (config or {}).items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and value:
            settings |= flatten(value, f"{key}.")
        else:
            settings[key] = value
    return settings


def overrides(settings: Mapping[str, Any]) -> list[str]:
    """Return a -set flag for each setting."""
    return [f"-set={key}={as_yaml(value)}" for key, value in settings.items()]
