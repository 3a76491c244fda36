"""How long a first study takes on this machine, from a few timed training steps and matrix products.

The constants were measured on one machine. Each is in a unit that is timed here, so that it carries over to others.
"""

import time
from collections.abc import Callable
from math import ceil, sqrt
from statistics import mean

import torch

from vidgram.grammar.family import Batch, new_grammar
from vidgram.grammar.layout import Layout
from vidgram.neural.hardware import Hardware, choose
from vidgram.punctuators.choice import LEARNING_SECONDS
from vidgram.recipes.settings import MAX_EPOCHS, TrainingSettings
from vidgram.study.starter import TRANSCRIBER, WORDS_A_SENTENCE, Starter
from vidgram.teachers.panel import effort, panel_size
from vidgram.teachers.panel_grammars import panel_steps
from vidgram.training.step import Model, Step

# In the time of one product of two 1000 x 1000 matrices:
_START = 120
"""A job's imports."""
_REST = 700
"""Planning, and the jobs that count, parse and write the page."""
_READING_A_WORD = 0.0005
_RESTORING_A_WORD = {"bfloat16": 0.003, "float32": 0.0065}
_HEARING_A_FILE, _HEARING_A_SECOND = 650, 45
"""Whisper-small listens to a whole window of 30 seconds several times, however short a file is."""
_WATCHING_A_FILE, _WATCHING_A_SECOND = 10, 5
_PROBE, _ENCODING_A_SENTENCE = 1500, 0.3
_WHISPER_SIZES = {"tiny": 0.15, "base": 0.3, "medium": 3, "large": 6}
"""The cost of the other sizes, beside the small one's."""

# In the time of one step of the default recipe:
_CUES_A_BATCH, _MOST_FOR_CUES = 2, 200
_PANEL_STEP, _PANEL_VOTE, _PRUNED_STEP = 0.35, 0.25, 0.7
_COMPANIONS_A_SENTENCE = 0.02


def job_seconds(starter: Starter) -> dict[str, list[float]]:
    """For each rule that takes time, the seconds of each of its jobs. Downloads are not counted."""
    hardware, cpu = choose(), choose("cpu")
    on_cpu, on_device = _product_seconds(cpu), _product_seconds(hardware)
    start = _START * on_cpu
    # Threads gain less than their number, and a GPU gains nothing from them.
    in_job = on_device if hardware != cpu else on_cpu / starter.threads**0.75

    harvest = starter.words("all") * _READING_A_WORD * on_cpu
    restored = starter.found.words["unpunctuated"] if starter.splitting == "restore" else 0
    if starter.language == "en" or starter.punctuator:
        harvest += restored * _RESTORING_A_WORD[hardware.precision] * in_job
    elif restored:
        harvest += LEARNING_SECONDS
    model = (starter.transcriber or TRANSCRIBER).lower()
    size = next((cost for name, cost in _WHISPER_SIZES.items() if name in model), 1)
    hearing = starter.to_transcribe * _HEARING_A_FILE + starter.seconds_to_transcribe("all") * _HEARING_A_SECOND
    # Transcripts are kept, so a second corpus of the same files does not pay for them again.
    harvest += size * hearing * in_job / len(starter.corpora)
    jobs = {starter.harvest_rule: [start + harvest / starter.shards] * starter.shards * len(starter.corpora)}

    if "videos" in starter.corpora:
        seconds = starter.found.filmed_seconds + starter.seconds_to_transcribe("filmed")
        watching = (starter.count("filmed") * _WATCHING_A_FILE + seconds * _WATCHING_A_SECOND) * in_job
        jobs["extract_features"] = [2 * start + watching / starter.shards] * starter.shards

    settings = TrainingSettings.check({"recipe": starter.recipe})
    cpu_step = _step_seconds(settings, cpu)
    if hardware == cpu:
        step, panel_step = cpu_step / sqrt(starter.threads), cpu_step / starter.teacher_threads**0.8
    else:
        step = panel_step = _step_seconds(settings, hardware)
    jobs["teach"], jobs["train"] = [], []
    for corpus in starter.corpora:
        sentences = starter.sentences("filmed" if corpus == "videos" else "all")
        batches, grammars = ceil(sentences / settings.batch_size), panel_size(sentences * WORDS_A_SENTENCE)
        each = effort(sentences * WORDS_A_SENTENCE)
        panel = _PANEL_STEP * panel_steps(sentences, each) * grammars
        panel += _PANEL_VOTE * batches * min(grammars, each.voters)
        jobs["teach"].append(start + min(_CUES_A_BATCH * batches, _MOST_FOR_CUES) * cpu_step + panel * panel_step)
        # The videos also have the teacher `pictures` and its two controls, each with a system of its own.
        companions = 3 if corpus == "videos" else 0
        jobs["teach"] += [start + _COMPANIONS_A_SENTENCE * sentences * cpu_step] * companions
        steps = max(batches, min(settings.min_steps, MAX_EPOCHS * batches))
        growth = settings.for_text_of(sentences).grammar.nonterminals / settings.grammar.nonterminals
        training = start + steps * _PRUNED_STEP * growth**2 * step
        if settings.probe:
            training += (_PROBE + _ENCODING_A_SENTENCE * min(sentences, settings.probe.sentences)) * in_job
        jobs["train"] += [training] * (1 + companions)
    jobs["write_page"] = [_REST * on_cpu]
    return {rule: seconds for rule, seconds in jobs.items() if seconds}


def in_all(jobs: dict[str, list[float]], slots: int) -> float:
    """The seconds of the whole study. Rules follow one another, and each one's jobs run `slots` at a time."""
    return sum(max(*seconds, mean(seconds) * ceil(len(seconds) / slots)) for seconds in jobs.values())


def _product_seconds(hardware: Hardware) -> float:
    """The time of one product of two 1000 x 1000 matrices of float32."""
    matrix = torch.ones(1000, 1000, device=hardware.device)
    return _quickest(lambda: (matrix @ matrix)[0, 0].item(), hardware)


def _step_seconds(settings: TrainingSettings, hardware: Hardware) -> float:
    """The time of one training step on random words."""
    device = hardware.device
    words, size, length = settings.grammar.vocabulary_size, settings.batch_size, WORDS_A_SENTENCE + 3
    step = Step(Model(new_grammar(words, settings.grammar)).to(device), settings, hardware.products)
    ids, lengths = torch.randint(words, (size, length), device=device), torch.full((size,), length, device=device)
    batch = Batch(Layout([length] * size, device), ids, lengths)

    def step_and_wait() -> None:
        step(batch)
        step.totals.tolist()

    return _quickest(step_and_wait, hardware)


def _quickest(work: Callable[[], object], hardware: Hardware) -> float:
    """The least of a few timings on one thread. A CPU's are of processor time, which other programs do not inflate."""
    clock = time.thread_time if hardware.device.type == "cpu" else time.perf_counter
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    for _ in range(5):
        began = clock()
        work()
        times.append(clock() - began)
    torch.set_num_threads(threads)
    return min(times)
