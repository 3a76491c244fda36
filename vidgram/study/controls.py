"""Which of a study's systems are controls for which that watch video. Their settings decide, and never their names."""

from collections.abc import Iterator
from typing import Any

from vidgram.study.plan import Run, Study
from vidgram.teachers.settings import TeacherSettings


def video_controls(study: Study) -> Iterator[dict[str, Any]]:
    """For each system that watches video, on each training set: its shuffled twin and its text-only form, if any runs.

    Each of `system`, `shuffled` and `text` is a run's folder, that of the first seed, or None. `teachers` has the
    description of each of the system's teachers that read clips, by its name.
    """
    first: dict[tuple[str, str, str], Run] = {}
    for run in study.runs.values():
        if study.has_grammar(run) and study.trained_as(run) == run and not study.is_retired(run.system, run.corpus):
            first.setdefault((run.system, run.corpus, run.scale), run)
    by_design = {_design(study, run): run.folder for run in reversed(first.values())}
    for run in first.values():
        training = study.training(run.system, run.corpus)
        if study.config.experts(run.system, run.corpus) and not training.shuffled_videos:
            controls = {name: by_design.get(_design(study, run, name)) for name in ("shuffled", "text")}
            watchers = {name: one.description for name, one in training.voters().items() if one.declared.reads_clips}
            if any(controls.values()):
                yield {"system": run.folder, "teachers": watchers} | controls


def _design(study: Study, run: Run, control: str = "") -> str:
    """All that decides a run but for its seed or, with `control`, what would decide that control of it."""
    training, matcher = study.training(run.system, run.corpus), study.matcher(run.system)
    experts, teachers = study.config.experts(run.system, run.corpus), list(training.voters().values())
    if control == "text":
        matcher, experts, teachers = None, (), _without_video(teachers)
    # What the config calls a teacher, and in which order, makes no other system.
    unnamed = {str(index): teacher for index, teacher in enumerate(sorted(teachers, key=repr))}
    changes = {"teachers": unnamed, "shuffled_videos": training.shuffled_videos or control == "shuffled"}
    effective = training.model_copy(update=changes).effective(has_matcher=bool(matcher))
    return repr((run.corpus, run.scale, experts, matcher, effective, study.decoding(run.system, run.corpus)))


def _without_video(teachers: list[TeacherSettings]) -> list[TeacherSettings]:
    """Each teacher that reads clips gives way to its own control, or is left out if it has none."""
    kept = [teacher for teacher in teachers if not teacher.declared.reads_clips]
    for teacher in teachers:
        control = teacher.declared.text_control
        if control and all(other.kind != control for other in kept):
            kept.append(teacher.model_copy(update={"kind": control}))
    return kept
