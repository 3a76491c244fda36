"""What a study reads, gathered from the steps that read it."""

from collections.abc import Iterator

from vidgram.reruns.inputs import Input, Trees
from vidgram.reruns.step import Step
from vidgram.study.grounding import GroundingPlan
from vidgram.study.grounding_steps import GroundingSteps
from vidgram.study.plan import Study
from vidgram.study.steps import Steps


def planned_steps(study: Study) -> list[Step]:
    """Every step on the way to the target `all`, once."""
    found: dict[str, Step] = {}
    pending = list(_last_steps(study))
    while pending:
        if (step := pending.pop()).path not in found:
            found[step.path] = step
            pending += [*step.follows, *step.waits]
    return list(found.values())


def inputs_of(study: Study, steps: list[Step]) -> list[Input]:
    """One for each file, folder, hub's model and user's class that the study reads, in the order of their names."""
    by_path = {entry.path: entry for step in steps for entry in step.reads}
    # Another tool's trees lead to nothing costly, and so no step reads them.
    by_path = {path: Trees(path) for path in map(study.path, study.outside_files())} | by_path
    return [by_path[path] for path in sorted(by_path)]


def _last_steps(study: Study) -> Iterator[Step]:
    """Those whose results the tables, the pictures and the page read."""
    steps, plan = Steps(study), GroundingPlan(study)
    grounding = GroundingSteps(plan, steps)
    yield from map(steps.build_dataset, study.harvested)
    yield from (steps.grammar(run) for run in study.runs.values() if run.corpus)
    yield from map(steps.references, {name for names in study.benchmarks.values() for name in names})
    for target in (*plan.tables, *plan.pictures):
        yield from grounding.behind(target)
    for picture in plan.pictures:
        yield from map(steps.grammar, plan.grammars(picture))
