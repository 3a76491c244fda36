"""The stage before training: one teacher scores the spans of the training sentences, and its scores are stored."""

import logging
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from vidgram.base.code import code_digest, code_files
from vidgram.base.digests import digest_of
from vidgram.base.files import write_record
from vidgram.base.plugins import build, find_class
from vidgram.datasets.dataset import extend_dataset
from vidgram.evaluation.trees import MAX_PARSED_WORDS, Span, Tree, read_trees, write_trees
from vidgram.grammar.decode import heaviest_tree
from vidgram.neural.hardware import Hardware, choose, tune_process
from vidgram.recipes.records import TEACHER_RUN
from vidgram.recipes.task import Task
from vidgram.teachers.settings import TEACHERS, TeacherSettings
from vidgram.teachers.store import SpanScores, write_scores
from vidgram.teachers.teacher import Lesson, Teacher
from vidgram.text.sentences import Sentence
from vidgram.training.folder import versions

log = logging.getLogger(__name__)


def teach(task: Task, teacher: TeacherSettings, output: Path, scratch: Path) -> None:
    """Store the teacher's scores for the sentences that `task` trains on, in the new folder `output`.

    Args:
        scratch: a folder in which work in progress outlives a stop. It is removed once the scores are whole.
    """
    digest = lesson_digest(task, teacher)
    (scratch / digest).mkdir(parents=True, exist_ok=True)
    _ask(teacher, replace(_lesson(task, teacher), scratch=scratch / digest, digest=digest), output)
    shutil.rmtree(scratch)


def lesson_digest(task: Task, teacher: TeacherSettings) -> str:
    """A short digest of all that decides the teacher's scores: its settings, its code, the data and the seed."""
    clips = [source.digest for source in task.clips] if teacher.declared.reads_clips else []
    data = task.dataset.digest(task.sentences), task.vocabulary.words, task.language, clips
    module, colon, _ = str(teacher.kind).partition(":")
    code = sorted(map(code_digest, code_files(module).values())) if colon else []
    settings = task.settings.for_teacher(teacher, has_clips=bool(clips))
    return digest_of([settings, code, data, task.seed, task.compute.precision])[:16]


def parse_by_teacher(task: Task, teacher: TeacherSettings, references: Mapping[str, Path], output: Path) -> None:
    """Write the teacher's own best trees for each benchmark into the folder `output`, with a record of the run.

    The benchmarks' words follow the training sentences in the lesson. The teacher sees none of their trees.

    Args:
        references: the file of reference trees of each benchmark, by name.
    """
    asked = {name: [tree.words for tree in read_trees(path)] for name, path in references.items()}
    distinct = dict.fromkeys(words for sentences in asked.values() for words in sentences)
    parsable = [words for words in distinct if 2 <= len(words) <= MAX_PARSED_WORDS]
    numbers = dict(zip(parsable, range(task.leading, task.leading + len(parsable)), strict=True))
    added = (Sentence(f"benchmark {n}", f"benchmark {n}", None, None, words) for words, n in numbers.items())
    output.mkdir()
    with TemporaryDirectory(dir=output) as folder:
        lesson = replace(
            _lesson(task, teacher),
            dataset=extend_dataset(task.dataset, task.leading, added, Path(folder, "dataset")),
            size=task.leading,
            numbers=np.array([*task.used, *numbers.values()]),
        )
        _ask(teacher, lesson, Path(folder, "scores"))
        scores = SpanScores(Path(folder, "scores"))
        for name, sentences in asked.items():
            write_trees(
                (_best_tree(words, numbers.get(words), scores) for words in sentences), output / f"{name}.trees"
            )
    record = {
        "sentences": task.sentences,
        "trained_sentences": len(task.used),
        "too_long": task.leading - len(task.used),
        "max_words": task.max_words,
        "held_out_share": task.settings.held_out,
        "seconds": round(scores.seconds, 1),
        "commit": versions()["commit"],
    }
    if scores.prior:
        record["prior"] = scores.prior
    write_record(output / TEACHER_RUN, "teacher-run", 1, record)


def _best_tree(words: tuple[str, ...], number: int | None, scores: SpanScores) -> Tree:
    """The tree is flat if the teacher was not asked about the sentence, or abstained."""
    table = None if number is None else scores.table(number, len(words))
    spans = [] if table is None else heaviest_tree(table).tolist()
    return Tree(words, tuple(Span(*span) for span in spans))


def _lesson(task: Task, teacher: TeacherSettings) -> Lesson:
    hardware = _hardware(task, teacher)
    return Lesson(
        dataset=task.dataset,
        size=task.sentences,
        numbers=task.used,
        vocabulary=task.vocabulary,
        seed=task.seed,
        language=task.language,
        clips=task.shown_clips if teacher.declared.reads_clips else (),
        device=hardware.device.type,
        precision=hardware.precision,
        cuda_graphs=task.compute.cuda_graphs,
    )


def _hardware(task: Task, teacher: TeacherSettings) -> Hardware:
    device, precision = task.compute.device, task.compute.precision
    if device == "cpu" or (teacher.declared.wants_gpu and choose(device).device.type == "cuda"):
        return choose(device, precision)
    # The precision may have been chosen for a GPU, and the CPU may lack it.
    return choose("cpu", "float32" if precision == "float32" else "auto")


def _ask(teacher: TeacherSettings, lesson: Lesson, output: Path) -> None:
    kind = str(teacher.kind)
    log.info("The teacher %s scores %d sentences.", kind, len(lesson.numbers))
    tune_process()
    torch.manual_seed(lesson.seed)
    write_scores(build(find_class(kind, TEACHERS, Teacher), options=teacher.options), kind, lesson, output)
