"""The base of every group of settings. Together these classes are the schema of the config."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    StringConstraints,
    ValidationError,
    model_serializer,
    model_validator,
)

from vidgram.base.errors import InputError

NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
Name = Annotated[str, StringConstraints(pattern=f"^{NAME}$")]
"""One that may become part of a path."""

_IDENTITY = "identity"


class Settings(BaseModel):
    """A frozen record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    retired: ClassVar[dict[str, Any]] = {}
    """Settings that have been removed, each with the value at which it did nothing.

    Stored records and digests hold them at that value. So `identity` still gives them, and validation passes over them.
    """

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if cls.retired:
            given = {key: value for key, value in given.items() if (key, value) not in cls.retired.items()}
        for key in given:
            if key in cls.retired:
                raise ValueError(f"the key {key!r} has been removed: see CHANGELOG.md")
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

    def identity(self, **options: Any) -> dict[str, Any]:
        """The values by which finished work is recognised. The options are those of `model_dump`.

        A setting that the first release lacked is left out while it has its default, so adding one reruns nothing.
        Its default must therefore do what the code did without it.
        """
        return self.model_dump(context=_IDENTITY, **options)

    @model_serializer(mode="wrap")
    def _leave_out_later_defaults(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        values = dump(self)
        if info.context == _IDENTITY:
            first = _first_fields(type(self))
            for name, field in type(self).model_fields.items():
                if name not in first and getattr(self, name) == field.get_default(call_default_factory=True):
                    values.pop(name, None)
            values |= self.retired
        return values


class PartSettings(Settings):
    """A teacher or an objective in a recipe. In a config, `name: module:Class` alone stands for its `kind`."""

    kind: str | None = None
    """One of ours, or `module:Class`. By default the entry's name."""
    weight: float = 1.0
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """The keyword arguments of its constructor."""

    @model_validator(mode="wrap")
    @classmethod
    def _expand_kind(cls, given: Any, validate: Any) -> Any:
        return validate({"kind": given} if isinstance(given, str) else given)


@cache
def _first_fields(group: type) -> frozenset[str]:
    """The settings that a group had in the first release. The table never changes, but for a class's name."""
    rows = Path(__file__).with_name("first_settings.tsv").read_text(encoding="utf-8").splitlines()
    names = {base.__name__ for base in group.__mro__}
    return frozenset(field for name, *fields in map(str.split, rows) if name in names for field in fields)


def overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings. Later ones win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_nest = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = overlay(merged[key], value) if both_nest else value
    return merged
