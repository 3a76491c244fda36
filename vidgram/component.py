"""The spaCy component `vidgram`: `nlp.add_pipe("vidgram")` for English, or with `config={"grammar": FOLDER}`.

A list of folders parses as one ensemble.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from spacy import util
from spacy.language import Language
from spacy.tokens import Doc, Span, Token

import vidgram
from vidgram.base.errors import InputError
from vidgram.base.files import current
from vidgram.base.run_files import GRAMMAR, WEIGHTS
from vidgram.evaluation.trees import Tree
from vidgram.grammar import extensions
from vidgram.grammar.names import Names, read_names
from vidgram.grammar.parser import Parser
from vidgram.grammar.saved import FILES, NAMES, find, is_hub_name, locate

_OTHERS = "members"
"""The key under which saved bytes have the grammars after the first."""

log = logging.getLogger(__name__)


class Constituents:
    """Puts each sentence's phrases into `doc.spans[key]`, parents first, and its tree under Benepar's attributes.

    The attributes, such as `span._.labels`, have the grammar's names if it has any. With `names`, so has `label_`.
    The grammar reads the document's own tokens, less punctuation and blanks. A document without sentence
    boundaries is one sentence. A saved pipeline holds its grammars.
    """

    def __init__(self, grammar: str | list[str], decoder: str | None, key: str, names: bool = False) -> None:
        self.decoder, self.key, self.names = decoder, key, names
        grammars = [grammar] if isinstance(grammar, str) else grammar
        if not grammars:
            raise InputError("The list of grammars is empty.")
        # spaCy makes a component from its config before it hands over what was saved. By then the folder may be
        # gone, or hold another grammar, so nothing is loaded before it is needed.
        self._copies = [_Copy(name, _read(locate(name))) for name in grammars]
        self._parser: Parser | None = None
        self._names = Names({})
        taken = extensions.register()
        if taken:
            log.warning("Other code has registered %s, so these do not give vidgram's trees.", ", ".join(taken))

    @property
    def parser(self) -> Parser:
        if self._parser is None:
            with TemporaryDirectory(prefix="vidgram-", ignore_cleanup_errors=True) as folder:
                self.to_disk(folder)
                folders = [_folder(folder, place) for place in range(len(self._copies))]
                try:
                    has_names = self.names or NAMES in self._copies[0].files
                    self._names = read_names(folders[0]) if has_names else Names({})
                    self._parser = vidgram.load(folders)
                except InputError as error:
                    message = str(error)
                    # The first folder holds the others, so it is replaced last.
                    for path, copy in reversed(list(zip(folders, self._copies, strict=True))):
                        message = message.replace(str(path), copy.name)
                    raise InputError(message) from error
        return self._parser

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        # A component that was unpickled in another process has not been through its constructor.
        extensions.register()
        for batch in util.minibatch(docs, batch_size):
            sentences = []
            for doc in batch:
                doc.spans[self.key] = []
                extensions.clear(doc)
                for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc]:
                    sentences.append([token for token in sentence if not (token.is_punct or token.is_space)])
            trees = self.parser.parse([[token.text for token in tokens] for tokens in sentences], self.decoder)
            for tokens, tree in zip(sentences, trees, strict=True):
                self._annotate(tokens, tree)
            yield from batch

    def _annotate(self, tokens: list[Token], tree: Tree) -> None:
        named, phrases = self._names.apply(tree), []
        for start, end, label in (named if self.names else tree).spans:
            first, last = tokens[start], tokens[end - 1]
            phrases.append(Span(first.doc, first.i, last.i + 1, label))
            first.doc.spans[self.key].append(phrases[-1])
        extensions.attach(tokens, phrases, named)

    def to_disk(self, path: str | Path, **_: Any) -> None:
        contents = [copy.whole() for copy in self._copies]
        # A larger ensemble may have been saved here before.
        contents += [{}] * (_saved(path) - len(contents))
        for place, files in enumerate(contents):
            _write(files, _folder(path, place))

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        """A pipeline of vidgram 0.2 has no folder for the component, and keeps the grammar that its config names."""
        if Path(path).exists():
            folders = [_folder(path, place) for place in range(max(len(self._copies), _saved(path)))]
            self._copies, self._parser = [_Copy(str(folder), _read(folder)) for folder in folders], None
        for copy in self._copies:
            copy.whole()
        return self

    def to_bytes(self, **_: Any) -> bytes:
        first, *others = (copy.whole() for copy in self._copies)
        getters: dict[str, Any] = {name: partial(bytes, content) for name, content in first.items()}
        getters[_OTHERS] = lambda: others
        return util.to_bytes(getters, ())

    def from_bytes(self, content: bytes, **_: Any) -> Self:
        first: dict[str, bytes] = {}
        others: list[dict[str, bytes]] = []
        setters: dict[str, Any] = {name: partial(first.__setitem__, name) for name in FILES}
        setters[_OTHERS] = others.extend
        util.from_bytes(content, setters, ())
        self._copies = [_Copy(f"saved grammar {place}", files) for place, files in enumerate([first, *others], 1)]
        self._parser = None
        return self


@dataclass
class _Copy:
    """One grammar's files by their names, and what the user calls that grammar."""

    name: str
    files: dict[str, bytes]

    def whole(self) -> dict[str, bytes]:
        """The files, which are downloaded if need be, and checked to hold a grammar."""
        if not self.files and is_hub_name(self.name):
            self.files = _read(find(self.name))
        for name in (GRAMMAR, WEIGHTS):
            if name not in self.files:
                raise InputError(f"{self.name} holds no finished grammar: there is no {name} in it.")
        return self.files


def _folder(path: str | Path, place: int) -> Path:
    """Where the component that is saved in `path` keeps a grammar. The first is at place 0."""
    return Path(path, f"member-{place + 1}") if place else Path(path)


def _saved(path: str | Path) -> int:
    """The number of grammars of the component that is saved in `path`."""
    return next(place for place in count(1) if not (_folder(path, place) / GRAMMAR).exists())


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        if name in files:
            (folder / name).write_bytes(files[name])
        else:
            (folder / name).unlink(missing_ok=True)


def _read(folder: Path) -> dict[str, bytes]:
    return {name: current(folder, name).read_bytes() for name in FILES if current(folder, name).is_file()}


@Language.factory(
    "vidgram",
    default_config={"grammar": "en", "decoder": None, "key": "constituents", "names": False},
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, grammar: str | list[str], decoder: str | None, key: str, names: bool
) -> Constituents:
    return Constituents(grammar, decoder, key, names)
