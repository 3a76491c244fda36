"""What every definition of a study's steps shares: turning the config's names into inputs, and settings into a step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from vidgram.base.plugins import is_users
from vidgram.example.settings import CROWD_PARTS, CROWDS, FOLDER, PARTS
from vidgram.reruns.inputs import Code, Files, HubModel, Input, Model, Weights
from vidgram.reruns.step import Inputs, Step, without
from vidgram.study.plan import Study

Kind = TypeVar("Kind", bound=Input)

_GENERATED: dict[str, Any] = {"key_files": ["README.txt"], "is_editable": True}
"""What a user has edited among generated files is theirs, and is not generated again."""


def step(define: Callable[..., Step]) -> Callable[..., Step]:
    """Mark a method of a `StepMaker` as the definition of the rule of its name. Its arguments are the wildcards.

    Each step is defined once and remembered, since every run of a corpus leads to all of its shards.
    """

    @wraps(define)
    def defined(maker: "StepMaker", *wildcards: Any, **named: Any) -> Step:
        key = define.__name__, wildcards, tuple(named.items())
        if key not in maker.defined:
            maker.defined[key] = replace(define(maker, *wildcards, **named), rule=define.__name__)
        return maker.defined[key]

    return defined


class StepMaker:
    """Defines the steps of one study."""

    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config
        self.work, self.results = f"work/{study.config.study}", f"results/{study.config.study}"
        self.defined: dict[tuple, Step] = {}

    @step
    def generate_example(self) -> Step:
        outputs = [f"{FOLDER}/{part}" for part in PARTS]
        params = {"settings": self.config.example.identity(), "version": 2}
        return self._step(outputs, {}, params, **_GENERATED)

    @step
    def generate_crowds(self) -> Step:
        return self._step([f"{CROWDS}/{part}" for part in CROWD_PARTS], {}, {}, **_GENERATED)

    @step
    def unpack_archive(self, kind: str, archive: str) -> Step:
        inputs = {"archive": [self._input(Files, unquote(archive))]}
        return self._step([f"{self.work}/unpacked/{kind}/{archive}"], inputs, {}, given={"kind": kind})

    def _step(
        self,
        outputs: Sequence[str],
        inputs: Inputs,
        params: Mapping[str, Any],
        *,
        given: Mapping[str, Any] | None = None,
        compared_as: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Step:
        """A step of this study. The `options` are further fields of `Step`.

        Args:
            params: values for the script that decide the result. Labels and the paths of inputs in them do not count.
            given: values for the script that do not decide the result, such as the machine's settings.
            compared_as: values that count in place of the `params` of the same names, or beside them.
        """
        entries = (entry for entries in inputs.values() for entry in entries)
        paths = {entry.path for entry in entries if not isinstance(entry, HubModel | Code)}
        settings = _pathless(without({**params, **(compared_as or {})}, "label"), paths)
        return Step(
            outputs, inputs, {**params, **(given or {})}, settings, allow_missing=self.config.allow_missing, **options
        )

    def _input(self, kind: type[Kind], name: str, *details: Any, maker: Step | None = None) -> Kind:
        """Something that the config names in the data folder."""
        return self._input_at(kind, self.study.path(name), *details, maker=maker)

    def _input_at(self, kind: type[Kind], path: str, *details: Any, maker: Step | None = None) -> Kind:
        source = None if maker else self._sources.get(path)
        return kind(path, *details, source=source, maker=maker or self._generators.get(Path(path)))

    def _models(self, *names: str | None, files: Sequence[str] = ()) -> list[Model]:
        """Each name is a hub's model, `module:Class` or a path. Those in `files` are in the data folder."""

        def model(name: str) -> Model:
            if name in files or self.study.is_local(name):
                return self._input(Weights, name)
            if Path(name).exists():
                return Weights(name)
            return Code(name) if is_users(name) else HubModel(name)

        return [model(name) for name in dict.fromkeys([*names, *files]) if name]

    def _encoder_models(self, name: str) -> list[Model]:
        entry = self.config.encoders[name]
        return self._models(entry.weights, own_code(entry.kind), files=list(self.study.encoder_files(name).values()))

    def _unpacked(self, name: str, kind: str) -> Step | Input:
        """An archive is unpacked once for all its readers. A folder is read where it lies."""
        if name.endswith((".zip", ".tar.gz")):
            # A brace in a rule's file would be taken for a wildcard.
            return self.unpack_archive(kind, "".join(quote(char) if char in "%{}" else char for char in name))
        return self._input(Files, name)

    @cached_property
    def _sources(self) -> dict[str, str]:
        return {self.study.path(name): name for name in self.study.sources}

    @cached_property
    def _generators(self) -> dict[Path, Step]:
        steps = self.generate_example(), self.generate_crowds()
        return {Path(output): step for step in steps for output in step.outputs}

    @cached_property
    def _machine(self) -> dict[str, Any]:
        return {"compute": self.config.compute.model_dump(), "decoding": self.config.video.model_dump()}


def own_code(kind: str) -> str | None:
    return kind if is_users(kind) else None


def _pathless(settings: Any, paths: set[str]) -> Any:
    if isinstance(settings, dict):
        return {key: _pathless(value, paths) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_pathless(value, paths) for value in settings]
    return "an input" if isinstance(settings, str) and settings in paths else settings
