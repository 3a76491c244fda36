"""What every definition of a study's steps shares: turning the config's names into inputs, and settings into a step."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from vidgram.base.digests import digest_of
from vidgram.base.files import read_record
from vidgram.base.plugins import is_users
from vidgram.example.settings import CROWD_PARTS, CROWDS, FOLDER, PARTS
from vidgram.reruns.inputs import Code, Files, HubModel, Input, Model, Weights
from vidgram.reruns.step import Inputs, Step, without
from vidgram.study.plan import Study

Kind = TypeVar("Kind", bound=Input)


class StepMaker:
    """A public method of a subclass defines the rule of its name, and takes that rule's wildcards."""

    def __init__(self, study: Study) -> None:
        self.study, self.config = study, study.config
        self.work, self.results = f"work/{study.config.study}", f"results/{study.config.study}"

    def generate_example(self) -> Step:
        outputs = [f"{FOLDER}/{part}" for part in PARTS]
        # What a user has edited there is theirs, and is not generated again.
        params = {"settings": self.config.example.identity(), "version": 2}
        return self._step(outputs, {}, params, telling=["README.txt"])

    def generate_crowds(self) -> Step:
        return self._step([f"{CROWDS}/{part}" for part in CROWD_PARTS], {}, {}, telling=["README.txt"])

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
        deciding: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Step:
        """`params` decide the result, but for labels and the paths of inputs, and are those of the first release.

        Args:
            given: what else the work needs, such as the machine's settings.
            deciding: values that stand for those of `params` in the step's identity, or that join it.
        """
        entries = (entry for entries in inputs.values() for entry in entries)
        paths = {entry.path for entry in entries if not isinstance(entry, HubModel | Code)}
        return Step(
            outputs,
            inputs,
            {**params, **(given or {})},
            _pathless(without({**params, **(deciding or {})}, "label"), paths),
            options.pop("first_params", list(params.values())),
            allow_missing=self.config.allow_missing,
            **options,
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
            return Weights(name) if Path(name).exists() else Code(name) if is_users(name) else HubModel(name)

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


def catalogue_gist(file: Path) -> str:
    """Without the files' paths, and the messages that name them."""
    videos = read_record(file, "catalogue", 1)["videos"]
    return digest_of([(video["video"], video["duration"], video["reason"]) for video in videos])


def store_gist(index: Path) -> str:
    """A store's index has the digest of its rows, which are too many to read again."""
    return read_record(index, "features", 1)["digest"]


CATALOGUE: dict[str, Any] = {"gist": catalogue_gist}
STORE: dict[str, Any] = {"telling": ["index.json"], "gist": store_gist}


def _pathless(settings: Any, paths: set[str]) -> Any:
    if isinstance(settings, dict):
        return {key: _pathless(value, paths) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_pathless(value, paths) for value in settings]
    return "an input" if isinstance(settings, str) and settings in paths else settings
