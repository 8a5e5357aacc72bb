"""Keywords as the TOML of a manifest, which the C++ reader then checks."""

import json
import numbers
import os
from collections.abc import Mapping
from typing import Any

from ._core import Error
from ._dtypes import type_label


def toml_value(value: object, key: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Real):
        return repr(int(value) if isinstance(value, numbers.Integral) else float(value))
    if isinstance(value, str | os.PathLike):
        # TOML has JSON's escapes, but no surrogate pairs.
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        entries = [
            f"{toml_value(name, key)} = {toml_value(item, f'{key}.{name}')}"
            for name, item in value.items()
        ]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(toml_value(item, key) for item in value) + "]"
    try:
        return f'"{type_label(value)}"'
    except Error:
        raise Error(f"{key}: {value!r} is not a number, a text, a type, a list or a dict") from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are joined key by key."""
    result = dict(base)
    for key, value in changes.items():
        are_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if are_tables else value
    return result


def kernel_table(name: str, keys: Mapping[str, Any]) -> str:
    lines = [f"{toml_value(key, key)} = {toml_value(value, key)}\n" for key, value in keys.items()]
    return f"[kernels.{toml_value(name, 'name')}]\n" + "".join(lines)
