"""How long a first study takes on this machine, from a few timed training steps."""

import time
from functools import cache
from math import ceil
from statistics import mean

import torch

from vidgram.grammar.family import Batch, new_grammar
from vidgram.grammar.layout import Layout
from vidgram.neural.hardware import Hardware, choose
from vidgram.punctuators.choice import LEARNING_SECONDS, WORDS_PER_SECOND
from vidgram.recipes.settings import DEFAULT_RECIPE, MAX_EPOCHS, TrainingSettings
from vidgram.study.starter import Starter
from vidgram.teachers.panel import panel_size
from vidgram.teachers.panel_grammars import panel_steps
from vidgram.training.step import Model, Step

_START = 6
"""Seconds before a job works."""
_REST = 45
"""Seconds for the jobs that count, parse and write the page."""
_SENTENCE = 13
"""Words."""
_WORDS_READ_A_SECOND = 100_000
# In steps of the default recipe on the same machine:
_CUES, _PANEL_STEP, _PANEL_VOTE = 400, 0.45, 0.25
_COMPANIONS = 0.03
_FEATURES_OF_A_WORD = 1.0
_TRANSCRIPT = 3700


def job_seconds(starter: Starter) -> dict[str, list[float]]:
    """For each rule that takes time, the seconds of each of its jobs."""
    hardware, settings = choose(), TrainingSettings.check({"recipe": DEFAULT_RECIPE})
    step, words = _step_seconds(hardware, starter.threads), starter.words("all")
    restored = starter.found.words["unpunctuated"] if starter.splitting == "restore" else 0
    harvest = words / _WORDS_READ_A_SECOND + starter.seconds_to_transcribe("all") * 30 * step
    if starter.language == "en" or starter.punctuator:
        harvest += restored / WORDS_PER_SECOND[hardware.precision] / starter.threads
    elif restored:
        harvest += LEARNING_SECONDS
    jobs = {starter.harvest_rule: [_START + harvest / starter.shards] * starter.shards * len(starter.corpora)}

    def training(words: int, companions: bool = False) -> float:
        sentences = min(ceil(words / _SENTENCE), settings.focus.sentences) or 1
        per_epoch = ceil(sentences / settings.batch_size)
        panel = panel_size(sentences * _SENTENCE) * (_PANEL_STEP * panel_steps(sentences) + _PANEL_VOTE * per_epoch)
        teachers = _CUES + panel + companions * _COMPANIONS * sentences
        student = max(per_epoch, min(settings.min_steps, MAX_EPOCHS * per_epoch))
        return _START + teachers * _step_seconds(choose("cpu"), starter.threads) + student * step

    jobs["train"] = [training(starter.words("filmed" if name == "videos" else "all")) for name in starter.corpora]
    if "videos" in starter.corpora:
        filmed = starter.words("filmed")
        jobs["train"] += [training(filmed, companions=True)] * 2
        jobs["extract_features"] = [_START + filmed * _FEATURES_OF_A_WORD * step / starter.shards] * starter.shards
    return jobs


def in_all(jobs: dict[str, list[float]], slots: int) -> float:
    """Rules follow one another, and each one's jobs run `slots` at a time."""
    return _REST + sum(max(*seconds, mean(seconds) * ceil(len(seconds) / slots)) for seconds in jobs.values())


@cache
def _step_seconds(hardware: Hardware, threads: int) -> float:
    """The quickest of a few steps of the default recipe, on random words."""
    settings = TrainingSettings.check({"recipe": DEFAULT_RECIPE})
    device, before = hardware.device, torch.get_num_threads()
    words, size, length = settings.grammar.vocabulary_size, settings.batch_size, _SENTENCE + 3
    step = Step(Model(new_grammar(words, settings.grammar)).to(device), settings, hardware.products)
    ids, lengths = torch.randint(words, (size, length), device=device), torch.full((size,), length, device=device)
    batch, times = Batch(Layout([length] * size, device), ids, lengths), []
    torch.set_num_threads(threads)
    for _ in range(5):
        began = time.perf_counter()
        step(batch)
        step.totals.tolist()
        times.append(time.perf_counter() - began)
    torch.set_num_threads(before)
    return min(times)
