"""Search spaces, and the values of single settings, as users type them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from shotbook import ShotbookError


@dataclass(frozen=True)
class Range:
    min: float
    max: float
    log: bool = False


Space = dict[str, Range | list[Any]]  # A list has the choices, and one choice is a fixed value.


def read_space(path: Path, defaults: Mapping[str, Any]) -> Space:
    try:
        content = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ShotbookError(f"{path}: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise ShotbookError(f"{path}: a search space has lines such as `learning_rate: {{min: 1e-4, max: 1e-2}}`")
    return as_space(content, defaults, str(path))


def as_space(given: Mapping[str, Any], defaults: Mapping[str, Any], origin: str) -> Space:
    """`defaults` has every setting that there is. Each value is brought to the type of its default."""
    space: Space = {}
    for typed_name, spec in given.items():
        if (name := str(typed_name).strip().lower().replace("-", "_")) not in defaults:
            raise ShotbookError(
                f"{origin}: no setting is called {typed_name!r}; there are {', '.join(defaults)} "
                "(those of the network itself need --scratch)"
            )
        try:
            space[name] = _dimension(name, spec, defaults[name])
        except (TypeError, ValueError) as error:
            raise ShotbookError(f"{origin}: {name} is {spec!r}: {error}") from error
    return space


def _dimension(name: str, spec: Any, default: Any) -> Range | list[Any]:
    if not isinstance(spec, dict):
        if not (choices := spec if isinstance(spec, list) else [spec]):
            raise ValueError("a list needs a value")
        return [_value(name, choice, default) for choice in choices]
    spec = {str(key).lower(): value for key, value in spec.items()}
    if not {"min", "max"} <= spec.keys() <= {"min", "max", "log"} or isinstance(default, bool | str):
        raise ValueError("a range is of numbers, and has min, max and perhaps log")
    least, most = (_value(name, spec[end], default) for end in ("min", "max"))
    found = Range(least, most, _value("log", spec.get("log", False), False))
    if found.min >= found.max or (found.log and found.min == 0):
        raise ValueError("min must be below max, and above 0 on a log scale")
    return found


def _value(name: str, given: Any, default: Any) -> Any:
    if isinstance(default, bool | str):
        if type(given) is not type(default):
            raise ValueError("it must be true or false" if isinstance(default, bool) else "it must be text")
        return given
    number = float(given)  # YAML takes 1e-3 for text.
    if isinstance(default, int) and not (number.is_integer() and number >= 1):
        raise ValueError("it must be a whole number, 1 or more")
    if name.endswith("_share") and not 0 <= number <= 1:
        raise ValueError("it must be from 0 to 1")
    if not math.isfinite(number) or number < 0 or (number == 0 and not name.endswith(("_share", "_decay", "_weight"))):
        raise ValueError("it must be above 0")
    return type(default)(number)
