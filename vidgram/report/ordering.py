"""The order of a grid's values: numbers by size, before any text."""

import math
from contextlib import suppress
from typing import Any


def as_number(value: Any) -> float | None:
    """YAML reads 1e-3 as text, which a setting then takes for the number."""
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return number if math.isfinite(number := float(value)) else None
    return None


def value_order(value: Any) -> tuple[float, str]:
    number = as_number(value)
    return (math.inf, str(value)) if number is None else (number, "")
