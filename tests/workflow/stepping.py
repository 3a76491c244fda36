"""Two ways to do a study's steps, with one interface: through Snakemake, and quickly in this process."""

import re
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from tests.workflow.running import ROOT, Workflow
from vidgram.base.errors import InputError
from vidgram.reruns.job import finish_swap
from vidgram.reruns.ledger import Ledger
from vidgram.reruns.migration import set_aside_outdated_checkpoint
from vidgram.study.layers import load_study
from vidgram.study.needs import _last_steps


class Stepping:
    """The study in the current folder, by its scripts alone. Keyword arguments are laid over its config."""

    def __init__(self, config, **changes):
        self.config, self.changes = Path(config).resolve(), changes
        self.study = load_study(changes, [config])
        self.order = {}
        self._add(*_last_steps(self.study, ["all"]))

    def plan(self):
        """The steps that a dry run lists, counted by rule."""
        return Counter(step.rule for step in self._due())

    def run(self):
        """The steps that had work to do, counted by rule."""
        worked = Counter()
        for step in self._due():
            finish_swap(step)
            if Ledger().own_change(step):
                set_aside_outdated_checkpoint(step)
                self.do(step)
                worked[step.rule] += 1
        return worked

    def do(self, step):
        snakemake = SimpleNamespace(log=[None], params=SimpleNamespace(step=step))
        runpy.run_path(str(ROOT / f"scripts/{step.rule}.py"), {"snakemake": snakemake})

    def _due(self):
        ledger = Ledger()
        due = [step for step in self.order.values() if ledger.why_due(step)]
        needed = {earlier.path for step in due for earlier in step.follows}
        due = [step for step in due if step.path in needed or not step.is_dispensable]
        for step in due:
            ledger.require_doable(step)
        return due

    def _add(self, *steps):
        for step in steps:
            if step.path not in self.order:
                self._add(*step.follows, *step.waits)
                self.order[step.path] = step


class ThroughSnakemake(Stepping):
    """The same through `vidgram run`. A refusal is an InputError, and a failed job a SystemExit, as above."""

    def plan(self):
        return self._jobs("--dry-run")

    def run(self):
        return self._jobs()

    def _jobs(self, *options):
        workflow = Workflow(Path.cwd(), self.config)
        targets = [step.path for step in self.order.values() if not step.is_dispensable]
        output = workflow.run(*targets, *options, "--printshellcmds", status=None, **self.changes)
        if "Error in rule" in output:
            raise SystemExit(output)
        if workflow.status:
            raise InputError(output)
        rules = re.findall(r"^(?:local)?rule (.+):$", output, re.MULTILINE)
        return Counter(re.sub("_on_cpu$|_with_.+", "", rule) for rule in rules)
