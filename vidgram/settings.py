"""The base of every group of settings. Together these classes are the schema of the config."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from vidgram.errors import InputError


class Settings(BaseModel):
    """A frozen record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                close = get_close_matches(str(key), cls.model_fields, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key!r}; {hint}")
        return given

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        """Validate what a user wrote. An `InputError` names each bad key by its path."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (
                ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))
                for fault in error.errors()
            )
            raise InputError("Bad settings. " + "\n".join(faults)) from None


def overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings. Later ones win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_nest = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = overlay(merged[key], value) if both_nest else value
    return merged
