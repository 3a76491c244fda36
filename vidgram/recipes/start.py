"""What `start_from` names: a saved grammar, or the checkpoint of a run that has not finished."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import load_file

from vidgram.base.digests import file_digest
from vidgram.base.errors import InputError
from vidgram.base.files import current
from vidgram.base.run_files import CHECKPOINT, GRAMMAR, WEIGHTS
from vidgram.grammar.family import Family
from vidgram.grammar.saved import PROBE, read_description
from vidgram.grammar.settings import GrammarSettings
from vidgram.text.vocabulary import Vocabulary
from vidgram.training.checkpoints import read_metadata

_IN_CHECKPOINT = "model/grammar."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """The weights that a run begins with, and the sizes and words that they belong to."""

    file: Path
    prefix: str
    """The beginning of the names of the grammar's tensors in that file."""
    digest: str
    settings: GrammarSettings
    language: str | None = None
    vocabulary: Vocabulary | None = None
    """The grammar's words. A checkpoint of the first two releases lists none, so they are counted again."""
    counted: int | None = None
    """The number of leading sentences in which such a checkpoint's words were counted."""
    recipe: str | None = None
    """The recipe of a checkpoint's run. A saved grammar has its own in `run.json`."""
    has_probe: bool = False
    """Whether the file also holds an encoder and its probe, which a run makes anew."""

    def load_into(self, grammar: Family) -> None:
        tensors = load_file(self.file).items()
        weights = {name.removeprefix(self.prefix): tensor for name, tensor in tensors if name.startswith(self.prefix)}
        if self.has_probe:
            weights = {name: tensor for name, tensor in weights.items() if not name.startswith(PROBE)}
        if self.vocabulary is None:
            log.warning("%s lists no words. Its weights fit only the text that it was trained on.", self.file)
        try:
            grammar.load_state_dict(weights)
        except RuntimeError as error:
            raise InputError(f"The weights in {self.file} do not fit: {' '.join(str(error).split())[:200]}") from error


def read_start(folder: Path) -> Start:
    """The folder's saved grammar or, if it has none, its checkpoint."""
    checkpoint = folder / CHECKPOINT
    if current(folder, GRAMMAR).exists() or not read_metadata(checkpoint):
        saved = read_description(folder)
        described = saved.digest, saved.settings, saved.language, saved.vocabulary
        return Start(current(folder, WEIGHTS), "", *described, has_probe=bool(saved.probe))

    metadata, digest = read_metadata(checkpoint), file_digest(checkpoint)
    if "identity" not in metadata:
        return Start(checkpoint, _IN_CHECKPOINT, digest, _sizes_of_first_release(checkpoint))
    run = json.loads(metadata["identity"])
    if "settings" not in run:
        raise InputError(f"{checkpoint} is not the checkpoint of a grammar.")
    listed = json.loads(metadata["grammar"]) if "grammar" in metadata else {}
    return Start(
        checkpoint,
        _IN_CHECKPOINT,
        digest,
        GrammarSettings.check(listed.get("settings", run["settings"]["grammar"])),
        run["language"],
        vocabulary=Vocabulary(listed["words"]) if listed else None,
        counted=min(run["sentences"], run["settings"]["focus"]["sentences"] or run["sentences"]),
        recipe=run["settings"]["recipe"],
    )


def _sizes_of_first_release(checkpoint: Path) -> GrammarSettings:
    """The sizes that a first-release checkpoint's weights show. It records no settings, and is a compound PCFG."""
    with safe_open(checkpoint, "pt") as file:
        names = [name for name in list(file.keys()) if name.startswith(_IN_CHECKPOINT)]
        shapes = {name.removeprefix(_IN_CHECKPOINT): file.get_slice(name).get_shape() for name in names}
    if "symbol.nonterminal" not in shapes or "from_embedding.weight" in shapes:
        raise InputError(
            f"{checkpoint} does not tell what kind of grammar it holds. Finish its run, and start from that."
        )
    nonterminals, symbol_size = shapes["symbol.nonterminal"]
    sizes: dict[str, Any] = {
        "nonterminals": nonterminals,
        "preterminals": shapes["symbol.preterminal"][0],
        "symbol_size": symbol_size,
        "latent_size": shapes["binary.weight"][1] - symbol_size,
        "vocabulary_size": shapes["emission.output.weight"][0] - 1,
    }
    if sizes["latent_size"]:
        sizes["embedding_size"] = shapes["posterior.embedding.weight"][1]
        sizes["hidden_size"] = shapes["posterior.lstm.weight_hh_l0"][1]
    return GrammarSettings.check(sizes)
