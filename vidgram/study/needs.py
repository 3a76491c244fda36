"""What a study's targets read, gathered from the steps that read it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from vidgram.base.errors import InputError
from vidgram.base.files import CONFIG
from vidgram.reruns.inputs import Input, Trees
from vidgram.reruns.step import Step
from vidgram.study.grounding import GroundingPlan
from vidgram.study.grounding_steps import GroundingSteps
from vidgram.study.plan import Study
from vidgram.study.steps import Steps


def planned_steps(study: Study, targets: Sequence[str] = ("all",)) -> list[Step]:
    """Every step on the way to these targets, once."""
    found: dict[str, Step] = {}
    pending = list(_last_steps(study, targets))
    while pending:
        step = pending.pop()
        if step.path not in found:
            found[step.path] = step
            pending += [*step.follows, *step.waits]
    return list(found.values())


def inputs_of(study: Study, steps: list[Step], targets: Sequence[str] = ("all",)) -> list[Input]:
    """Each file, folder, hub's model and user's class that the steps read, once and in the order of their names."""
    by_path = {entry.path: entry for step in steps for entry in step.reads}
    # Another tool's trees lead to nothing costly, and so no step reads them.
    scored = ((study.runs[run].system, name) for run in _runs(study, targets) for name in study.benchmarks[run])
    outside = (study.outside_trees(system, name) for system, name in scored if study.is_outside(system))
    by_path = {path: Trees(path) for path in outside} | by_path
    return [by_path[path] for path in sorted(by_path)]


def used_without_a_step(study: Study) -> list[str]:
    """The study's files and folders that no step names: its data, other tools' trees, and Whisper's transcripts."""
    outside = [study.path(file) for system in study.config.systems.values() for file in system.trees.values()]
    data = [] if Path(study.path("")).resolve() == Path.cwd() else [study.path("")]
    return [*data, *outside, *map(study.path, study.sources), f"work/{study.config.study}/transcripts", CONFIG]


def _runs(study: Study, targets: Sequence[str]) -> set[str]:
    """The folders of the runs that the targets show."""
    plan, every = GroundingPlan(study), list(study.runs)
    shown = {"all": every, "page": every} | ({"comparison": every} if study.config.comparison else {})
    shown |= {name: study.shown_in(table) for name, table in study.tables.items()}
    shown |= {name: study.shown_in(figure) for name, figure in study.figures.items()}
    shown |= {name: study.panels(figure) for name, figure in study.tree_figures.items()}
    shown |= {name: [] for name in (*plan.tables, *plan.pictures)}
    if study.contrasts:
        shown["differences"] = [run for first, second, _ in study.contrasts for run in first + second]
    if unknown := [name for name in targets if name not in shown]:
        raise InputError(f"The study has no target {unknown[0]!r}. It has {', '.join(shown)}.")
    return {run for name in targets for run in shown[name]}


def _last_steps(study: Study, targets: Sequence[str]) -> Iterator[Step]:
    """The steps whose results the tables, the pictures and the page read."""
    steps, plan = Steps(study), GroundingPlan(study)
    grounding, named = GroundingSteps(plan, steps), set(targets)
    for folder in sorted(_runs(study, targets)):
        yield from map(steps.references, study.benchmarks[folder])
        run = study.runs[folder]
        if run.corpus:
            yield steps.grammar(run)
    if named & {"all", "page"}:
        yield from map(steps.build_dataset, study.harvested)
        named |= {*plan.pictures, *(plan.tables if "all" in named else ())}
    for target in filter(named.__contains__, (*plan.tables, *plan.pictures)):
        yield from grounding.behind(target)
        if target in plan.pictures:
            yield from map(steps.grammar, plan.grammars(target))
