# How Snakemake runs the steps whose results are kept. docs/reruns.md says what that gives the user.
#
# Snakemake deletes a job's outputs before it runs the job, and judges files by their dates. So the rule of a step has
# only markers for outputs, done(PATH), and the ledger decides by content whether the step is due. Another rule that
# reads such a result asks for its marker, and its script finds the result with `results`.

from vidgram.reruns.inputs import Videos
from vidgram.reruns.job import ask_again
from vidgram.reruns.ledger import Ledger, done, write_marker
from vidgram.study.steps import Steps
from vidgram.study.targets import Targets

steps, ledger = Steps(study), Ledger(settings.allow_missing)
RETRIEVED = f"{WORK}/retrieved"
# A job on a cluster reads this file too, and is past judging.
JUDGING = workflow.is_main_process and not settings.redraw
PLANNED = {}
SOURCE_AT = {os.path.relpath(study.path(name)): f"{RETRIEVED}/{name}" for name in study.sources}
ABSENT = {done(name) for path, name in SOURCE_AT.items() if not Path(path).exists()}

if JUDGING and not REPORT_ONLY:
    with refusals():
        for name in (name for name in SOURCE_AT.values() if done(name) not in ABSENT):
            write_marker(name)

wanted = Targets(steps, ledger, JUDGING)
marker, rows_of, lineage = map(refusals(), (wanted.marker, wanted.rows, wanted.lineage))


def needs(make):
    """The input function of the step that `make(**wildcards)` defines. It has a due step run."""

    def inputs(wildcards):
        step = make(**wildcards)
        PLANNED[done(step.path)] = step
        sources = {done(f"{RETRIEVED}/{entry.source}") for entry in step.reads if entry.source}
        earlier, awaited = ({done(other.path) for other in others} for others in (step.follows, step.waits))
        with refusals():
            is_due = JUDGING and (ledger.why_due(step) or is_forced(step))
            if is_due:
                ledger.check(step)
                workflow.dag.forcefiles.update([done(step.path), *sources & ABSENT])
        # Snakemake skips even a forced job if it follows another that runs through an ancient input alone.
        return [*sorted(earlier | sources), *map(str if is_due else ancient, sorted(awaited - earlier))]

    return inputs


def marker_of(target):
    """For a path that the user names."""
    path = os.path.relpath(target)
    return done(SOURCE_AT.get(path, path))


def asking_for(*targets):
    """An input function for results and sources by their paths. It has an absent source retrieved."""

    def inputs(wildcards):
        markers = list(map(marker_of, targets))
        workflow.dag.forcefiles.update(ABSENT.intersection(markers))
        return markers

    return inputs


def defined_by(make):
    """The step, for its script. Snakemake compares no parameter of this type."""
    return lambda wildcards: make(**wildcards)


def is_forced(step):
    asked, markers = workflow.dag_settings, done(step.outputs)
    is_named = any(
        marker_of(name) in markers for name in (*asked.forcerun, *(asked.targets if asked.forcetargets else ()))
    )
    return is_named or any(rule.is_producer(markers[0]) for rule in workflow.dag.forcerules)


def prepare_steps():
    for job in workflow.dag.needrun_jobs():
        if step := job.output and PLANNED.get(job.output[0]):
            ask_again(step, is_forced(step))
            # What all shards read is better read once, here.
            for entry in step.reads:
                if not isinstance(entry, Videos) and not entry.is_generated:
                    ledger.stock(entry)


def read_by(make, wildcards, *roles):
    """The megabytes of a step's inputs."""
    return planning.megabytes_read(make(**wildcards), *roles)


def made_by(name):
    """A pattern for the benchmarks whose references the rule of this name makes."""
    return one_of(benchmark for benchmark, entry in settings.benchmarks.items() if entry.rule == name)
