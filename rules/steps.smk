# What the rules of steps share. A step is costly work whose result is kept: see docs/reruns.md.
#
# A method of `Steps` says what a step reads and which settings decide it. Its rule adds the resources, and hands the
# step to the script as the param `step`. The ledger, and not a file's date, decides whether it runs: see internals.py.

from vidgram.study.steps import Steps
from vidgram.study.targets import Targets

steps = Steps(study)
wanted = Targets(steps)
rows_of, trees_of = map(refusals(), (wanted.rows, wanted.trees))

# A download is no rule's output, or Snakemake might delete a copy that the user placed. A flag stands for it.
ABSENT_SOURCES = {
    os.path.relpath(study.path(name)): f"{WORK}/retrieved/{name}"
    for name in study.sources
    if not Path(study.path(name)).exists()
}
if engine.is_planning:
    for stale in ABSENT_SOURCES.values():
        Path(stale).unlink(missing_ok=True)


def downloads(*paths):
    """The flags that have those of these files retrieved that are absent."""
    return sorted({ABSENT_SOURCES[path] for path in map(os.path.relpath, paths) if path in ABSENT_SOURCES})


def needs(define):
    """The input function of the step that `define(**wildcards)` gives: the earlier steps' results, and downloads."""

    def inputs(wildcards):
        step = defined_by(define)(wildcards)
        earlier = sorted({other.path for other in (*step.follows, *step.waits)})
        return ancient([*earlier, *downloads(*(entry.path for entry in step.reads if entry.source))])

    return inputs


def defined_by(define):
    """The function that gives a job's step."""
    return refusals()(lambda wildcards: define(**wildcards))


def outputs_of(step):
    """The outputs of a step without wildcards. Those without a suffix are folders."""
    return [path if Path(path).suffix else directory(path) for path in step.outputs]


def read_by(define, wildcards, *roles):
    """The megabytes of a step's inputs in these roles."""
    return planning.megabytes_read(define(**wildcards), *roles)


def made_by(name):
    """A pattern for the benchmarks whose references the rule of this name makes."""
    return one_of(benchmark for benchmark, entry in settings.benchmarks.items() if entry.rule == name)
