"""Which of a study's systems are controls for which that watch video. Their settings decide, and never their names."""

from collections.abc import Iterator
from typing import Any

from vidgram.study.plan import Run, Study


def video_controls(study: Study) -> Iterator[dict[str, Any]]:
    """For each system that watches video, on each training set: its shuffled twin and its text-only form, if any runs.

    Each of `system`, `shuffled` and `text` is a run's folder, that of the first seed, or None.
    """
    first: dict[tuple[str, str, str], Run] = {}
    for run in study.runs.values():
        if run.corpus and study.lender(run) == run:
            first.setdefault((run.system, run.corpus, run.scale), run)
    by_design = {_design(study, run): run.folder for run in reversed(first.values())}
    for run in first.values():
        if study.config.experts(run.system, run.corpus) and not study.training(run.system, run.corpus).shuffled_videos:
            controls = {name: by_design.get(_design(study, run, name)) for name in ("shuffled", "text")}
            if any(controls.values()):
                yield {"system": run.folder} | controls


def _design(study: Study, run: Run, control: str = "") -> str:
    """All that decides a run but for its seed, or what would decide its control."""
    training, matcher = study.training(run.system, run.corpus), study.matcher(run.system)
    experts, voters = study.config.experts(run.system, run.corpus), training.voters()
    if control == "text":
        matcher, experts = None, ()
        voters = {name: entry for name, entry in voters.items() if entry.kind != "pictures"}
    changes = {"teachers": voters, "shuffled_videos": training.shuffled_videos or control == "shuffled"}
    deciding = training.model_copy(update=changes).deciding(bool(matcher))
    return repr((run.corpus, run.scale, experts, matcher, deciding, study.decoding(run.system, run.corpus)))
