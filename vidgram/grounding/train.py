"""Training CoMMA on a corpus's sentences and the cached grids of their clips."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vidgram.base.digests import digest_of
from vidgram.base.errors import InputError
from vidgram.datasets.dataset import SENTENCES, Dataset
from vidgram.datasets.order import video_rank
from vidgram.grounding.attention import contrastive_loss
from vidgram.grounding.model import KIND, Blueprint, ClipModel
from vidgram.grounding.saved import save_model
from vidgram.grounding.settings import ClipRun
from vidgram.grounding.step import Step, train_and_save
from vidgram.grounding.words import read_mil_nce
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware, choose, tune_process
from vidgram.text.sentences import Sentence, read_sentences
from vidgram.training.batches import words_of
from vidgram.video.clips import ROWS, Clips
from vidgram.video.experts.checkpoints import load_checkpoint

log = logging.getLogger(__name__)


def held_out_sentences(dataset: Path, share: float) -> Iterator[tuple[int, Sentence]]:
    """The sentences of this share of a dataset's videos, each with its number. The videos are chosen by a hash."""
    if not share:
        return
    ranks = sorted({video_rank(sentence.video) for sentence in read_sentences(dataset / SENTENCES)})
    count = round(share * len(ranks))
    if not 0 < count < len(ranks):
        raise InputError(f"A held-out share of {share:g} of {len(ranks)} videos leaves none on one side.")
    for number, sentence in enumerate(read_sentences(dataset / SENTENCES)):
        if video_rank(sentence.video) >= ranks[-count]:
            yield number, sentence


def open_clips(index: Path, shards: Iterable[Path]) -> Clips:
    """The index is named after its encoder, and so is that encoder's store in each shard of features."""
    return Clips(index, [Path(shard, index.name) for shard in shards])


def train_comma(
    dataset: Path,
    clips: Clips,
    output: Path,
    run: ClipRun,
    compute: ComputeSettings,
    *,
    seed: int,
    depends_on: Sequence[str] = (),
) -> None:
    """Write a saved model and `run.json` into `output`. In each step a sentence gets one of its rows at random."""
    if clips.grid is None:
        raise InputError(f"The encoder {run.encoder.kind} gives one vector a row. CoMMA needs a GridEncoder.")
    tune_process()
    hardware, corpus = choose(compute.device, compute.precision), Dataset(dataset)
    is_trained = np.ones(len(corpus), bool)
    is_trained[[number for number, _ in held_out_sentences(dataset, run.held_out)]] = False
    numbers = np.flatnonzero(is_trained)
    tokens = corpus.tokens[is_trained.repeat(np.diff(corpus.offsets))]
    seen = [corpus.words[token] for token in np.unique(tokens)]
    blueprint = Blueprint.check(run.model_dump(include=set(Blueprint.model_fields)) | {"grid": clips.grid})
    torch.manual_seed(seed)
    network = _start(blueprint, seen, hardware)
    known = np.isin(corpus.words, network.text.known(seen))[tokens]
    lengths = corpus.lengths(numbers)
    lengths = np.add.reduceat(known, lengths.cumsum() - lengths, dtype=int)
    dropped = {
        "words outside the dictionary": int((~known).sum()),
        "words beyond max_words": int((lengths - run.model.max_words).clip(0).sum()),
    }
    log.info("Dropped: %s. %d sentences have no word left.", dropped, (lengths == 0).sum())
    narration = np.random.default_rng(seed).permutation(numbers) if run.shuffled else numbers

    def loss(indices: np.ndarray) -> Tensor:
        # torch's generator, since a checkpoint holds its state.
        grids = clips.one(numbers[indices], torch.randint(ROWS, [len(indices)]).numpy())
        return contrastive_loss(network(grids, words_of(corpus, narration[indices])))

    data_digest = digest_of([corpus.digest(int(numbers[-1]) + 1), clips.digest])
    train_and_save(
        Step(network, loss, run.training, len(numbers), hardware),
        output,
        compute,
        seed=seed,
        identity=run.identity() | {"dropped": dropped, "data_digest": data_digest},
        save=lambda new: save_model(new, KIND, network, _findable(network.blueprint.model_dump())),
        depends_on=depends_on,
    )


def _start(blueprint: Blueprint, words: list[str], hardware: Hardware) -> ClipModel:
    """A model whose pretrained parts hold their weights. A word table that has none gets the corpus's `words`."""
    text, state = blueprint.text_encoder, None
    if text.declared.reads_files:
        if text.weights and text.dictionary:
            words, state = read_mil_nce(Path(text.weights), Path(text.dictionary))
            hidden_size, embedding_size = state["fc1.weight"].shape
            text = text.model_copy(update={"hidden_size": hidden_size, "embedding_size": embedding_size})
        blueprint = blueprint.model_copy(update={"dictionary": tuple(words), "text_encoder": text})
    model = ClipModel(blueprint, hardware)
    if state:
        model.text.load_state_dict(state)
    if model.last_block:
        load_checkpoint(model.last_block, Path(str(blueprint.encoder.weights)), "mixed_5c.")
    return model


def _findable(blueprint: dict) -> dict:
    """With absolute paths to the encoders' weights, so that the model can be used from any folder."""
    for entry in (blueprint["encoder"], blueprint["text_encoder"]):
        if entry["weights"] and Path(entry["weights"]).exists():
            entry["weights"] = str(Path(entry["weights"]).absolute())
    return blueprint
