"""The kinds of value that several parts of the config hold."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from vidgram.recipes.retired import without_retired
from vidgram.recipes.settings import TrainingSettings


def scale_size(scale: str) -> int | None:
    """The sentences in a scale such as 500, 29.6k or 2.4M. None for `all`."""
    if scale == "all":
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([kM]?)", scale)
    size = Decimal(match[1]) * {"": 1, "k": 10**3, "M": 10**6}[match[2]] if match else Decimal(0)
    if size < 1 or size % 1:
        raise ValueError(f"a scale is a number of sentences, such as 500, 29.6k or 2.4M, or all; not {scale!r}")
    return int(size)


def _as_scale(value: Any) -> str:
    scale_size(str(value))
    return str(value)


def _check_training(values: dict[str, Any]) -> dict[str, Any]:
    TrainingSettings.model_validate(without_retired(values))
    return values


Scale = Annotated[str, BeforeValidator(_as_scale)]
Seeds = Annotated[tuple[Annotated[int, Field(ge=0, lt=2**63)], ...], Field(min_length=1)]
Training = Annotated[dict[str, Any], AfterValidator(_check_training), Field(default_factory=dict)]
"""Some keys of `TrainingSettings`. A system's win over its corpus's, and those over the study's."""
