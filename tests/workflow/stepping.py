"""A study's kept steps, judged by the ledger and done by their scripts in this process, which saves a minute a run."""

import runpy
from collections import Counter
from types import SimpleNamespace

from tests.workflow.running import ROOT
from vidgram.reruns.ledger import Ledger
from vidgram.study.grounding import GroundingPlan
from vidgram.study.grounding_steps import GroundingSteps
from vidgram.study.layers import load_study
from vidgram.study.steps import Steps

SCRIPTS = {path.stem: path for path in (ROOT / "scripts").glob("*.py")}


class Stepping:
    """The study in the current folder. Keyword arguments are laid over its config."""

    def __init__(self, config, **changes):
        self.study = load_study(changes, [config])
        self.rules = {}
        self.steps = self._naming(Steps(self.study))
        plan = GroundingPlan(self.study)
        grounding = self._naming(GroundingSteps(plan, self.steps))
        self.order = {}
        for folder, run in self.study.runs.items():
            self._add(*map(self.steps.references, self.study.benchmarks[folder]))
            self._add(*([self.steps.grammar(run)] if run.corpus else []))
        self._add(*map(self.steps.build_dataset, self.study.harvested))
        self._add(*(step for target in (*plan.tables, *plan.pictures) for step in grounding.behind(target)))

    def plan(self):
        """The steps that a dry run lists, counted by rule."""
        return Counter(self.rules[step.path] for step in self._due())

    def run(self):
        """The steps that had work to do, counted by rule."""
        return Counter(self.rules[step.path] for step in self._due() if self.do(step))

    def do(self, step):
        snakemake = SimpleNamespace(log=[None], params=SimpleNamespace(step=step))
        try:
            runpy.run_path(str(SCRIPTS[self.rules[step.path]]), {"snakemake": snakemake})
        except SystemExit as end:
            if end.code:
                raise
            return False
        return True

    def _due(self):
        ledger = Ledger(self.study.config.allow_missing)
        due = [step for step in self.order.values() if ledger.why_due(step)]
        for step in due:
            ledger.check(step)
        return due

    def _add(self, *steps):
        for step in steps:
            if step.path not in self.order:
                self._add(*step.follows, *step.waits)
                self.order[step.path] = step

    def _naming(self, maker):
        def named(rule, make):
            def define(*wildcards):
                self.rules[(step := make(*wildcards)).path] = rule
                return step

            return define

        for rule in SCRIPTS.keys() & set(dir(maker)):
            setattr(maker, rule, named(rule, getattr(maker, rule)))
        return maker
