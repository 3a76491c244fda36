"""Training the phrase model, of which the epoch with the best validation pointing accuracy is kept."""

import logging
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from vidgram.base.digests import digest_of
from vidgram.grounding.flickr.captions import Captions
from vidgram.grounding.flickr.model import PhraseModel, make_batch
from vidgram.grounding.flickr.scoring import POINTING, score_phrases
from vidgram.grounding.saved import opened_model, save_model
from vidgram.grounding.settings import AttentionSettings, PhraseTraining
from vidgram.grounding.step import Step, train_and_save
from vidgram.neural.compute import ComputeSettings
from vidgram.neural.hardware import Hardware, choose, tune_process
from vidgram.video.store import Store

KIND = "phrase-grounder"

log = logging.getLogger(__name__)


class _Contest(nn.Module):
    """The model in training, its best epoch so far and each epoch's accuracy, so that one checkpoint holds them all."""

    def __init__(self, model: PhraseModel, epochs: int) -> None:
        super().__init__()
        self.current, self.best = model, deepcopy(model).requires_grad_(False)
        self.accuracies = nn.Buffer(torch.full([epochs], -1.0, dtype=torch.float64))


def train_phrases(
    captions: Captions,
    regions: Store,
    output: Path,
    *,
    model: AttentionSettings,
    training: PhraseTraining,
    compute: ComputeSettings,
    seed: int,
) -> None:
    """Write a saved model and `run.json` into `output`. An epoch takes each training caption once."""
    tune_process()
    hardware, entries = choose(compute.device, compute.precision), captions.splits["train"]
    torch.manual_seed(seed)
    sizes = {"region_size": regions.width - 4, "word_size": captions.states.shape[1]}
    contest = _Contest(PhraseModel(model, **sizes), training.epochs).to(hardware.device)

    def loss(indices: np.ndarray) -> Tensor:
        losses = contest.current(make_batch([entries[index] for index in indices], captions, regions, hardware.device))
        return training.word_weight * (losses.word + losses.negative_noun) + training.sentence_weight * losses.sentence

    def validate() -> None:
        accuracy = score_phrases(contest.current.eval(), captions, regions, "val").values[POINTING]
        contest.current.train()
        log.info("Validation pointing accuracy: %.2f", accuracy)
        if accuracy > contest.accuracies.max():
            contest.best.load_state_dict(contest.current.state_dict())
        contest.accuracies[step.taken // step.per_epoch - 1] = accuracy

    step = Step(contest, loss, training, len(entries), hardware)
    description = {"model": model.identity(), "sizes": sizes}
    train_and_save(
        step,
        output,
        compute,
        seed=seed,
        identity=description | {"data_digest": digest_of([captions.digests, captions.splits, regions.digest])},
        save=lambda new: save_model(new, KIND, contest.best, description | {"validation": contest.accuracies.tolist()}),
        after_epoch=validate,
    )


def load_phrase_model(folder: Path, hardware: Hardware) -> PhraseModel:
    with opened_model(folder, KIND) as (description, weights):
        model = PhraseModel(AttentionSettings.check(description["model"]), **description["sizes"])
        model.load_state_dict(weights)
    return model.to(hardware.device).eval()
