"""What `vidgram run` shows in place of Snakemake's lists of files: progress, the time left, and the outcome."""

import logging
import math
import os
import re
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any, Self

from snakemake.logging import logger

from vidgram.base.logs import QUIET_JOBS, describe_time
from vidgram.report.verdict import closing_lines
from vidgram.study.config import Config

EVERY = 30
"""Seconds between lines."""
_SHORT_JOB = 4.0
"""Seconds, for a rule of which nothing is known."""
_STEPS = re.compile(r"step (\d+)/(\d+), (\d+) s")
_RULE = re.compile(r"\(Rule: (.+)\)")
_ERRORS = re.compile(r"^\S+ \S+ ERROR (.*)", re.MULTILINE)


@dataclass
class Job:
    rule: str
    name: str
    log: Path | None
    began: float

    def text(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace") if self.log and self.log.is_file() else ""

    def steps(self) -> tuple[int, int, int] | None:
        """Those done and those in all, and the seconds so far, once a training job has logged them."""
        is_fresh = self.log and self.log.is_file() and self.log.stat().st_mtime >= self.began
        found = _STEPS.findall(self.text()) if is_fresh else []
        return (int(found[-1][0]), int(found[-1][1]), int(found[-1][2])) if found else None


class Forecast:
    """The time left, from what running jobs report, what finished ones took, and the config's `expected_seconds`."""

    def __init__(self, jobs: Mapping[str, int], expected: Mapping[str, float], slots: int) -> None:
        self.waiting, self.expected, self.slots = Counter(jobs), expected, slots
        self.running: dict[int, Job] = {}
        self.took: dict[str, list[float]] = defaultdict(list)

    def start(self, number: int, job: Job) -> None:
        self.waiting[job.rule] -= 1
        self.running[number] = job

    def end(self, number: int, now: float) -> Job | None:
        if job := self.running.pop(number, None):
            self.took[job.rule].append(now - job.began)
        return job

    def seconds_left(self, now: float) -> float:
        """Rules mostly follow one another, and the jobs of one rule share the slots."""
        left = 0.0
        for rule, waiting in self.waiting.items():
            running = [(now - job.began, job.steps()) for job in self.running.values() if job.rule == rule]
            reported = [gone + steps[2] * (steps[1] / steps[0] - 1) for gone, steps in running if steps]
            each = mean([*self.took[rule], *reported] or [self.expected.get(rule, _SHORT_JOB)])
            rests = [
                steps[2] * (steps[1] / steps[0] - 1) if steps else max(each - gone, gone / 10)
                for gone, steps in running
            ]
            left += max(rests, default=0) + each * math.ceil(max(0, waiting) / self.slots)
        return left

    def is_informed(self) -> bool:
        """Whether there is a figure for each rule that trains or extracts, which is where the time goes."""
        known = {*self.expected, *(rule for rule, took in self.took.items() if took)}
        known |= {job.rule for job in self.running.values() if job.steps()}
        pending = {*+self.waiting, *(job.rule for job in self.running.values())}
        return all(rule in known for rule in pending if rule.startswith(("teach", "train", "extract", "encode")))


class Watcher(logging.Filter):
    """Hears Snakemake's events. Once jobs start, its messages stay in its own log, but for warnings and errors."""

    def __init__(self, folder: Path, config: Config, cores: int) -> None:
        super().__init__()
        self.folder, self.config, self.slots = folder, config, max(1, cores // config.threads)
        self.forecast: Forecast | None = None
        self.failed: dict[int, Job] = {}
        self.total = self.done = 0
        self.is_current = False
        self.began = time.time()
        self._lock, self._stop = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        os.environ[QUIET_JOBS] = "1"
        # Bars of jobs that run side by side would overwrite one another.
        os.environ["TQDM_DELAY"] = "inf"
        logger.addFilter(self)
        threading.Thread(target=self._report, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        logger.removeFilter(self)
        del os.environ[QUIET_JOBS], os.environ["TQDM_DELAY"]

    def filter(self, record: logging.LogRecord) -> bool:
        for handler in logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(self._is_shown)
        self.is_current |= str(record.msg).startswith("Nothing to be done")
        with self._lock:
            self._hear(str(getattr(record, "event", "")), vars(record))
        return True

    def _hear(self, event: str, fields: dict[str, Any]) -> None:
        if event == "run_info":
            jobs = {rule: count for rule, count in fields["stats"].items() if rule != "total"}
            self.forecast, self.total = Forecast(jobs, self.config.expected_seconds, self.slots), sum(jobs.values())
            _say(self._status())
        elif self.forecast and event == "job_info":
            name = " ".join([fields["rule_name"], "/".join(map(str, (fields["wildcards"] or {}).values()))]).strip()
            log = next((Path(str(path)).absolute() for path in fields["log"]), None)
            self.forecast.start(fields["jobid"], Job(fields["rule_name"], name, log, time.time()))
        elif self.forecast and event == "job_finished":
            if not self.forecast.end(fields["job_id"], time.time()):
                # It turned out to be current, and was never started.
                self.forecast.waiting.subtract(_RULE.findall(str(fields["msg"])))
            self.done += 1
            # An earlier try may have failed, as one does at a cluster's time limit.
            self.failed.pop(fields["job_id"], None)
        elif self.forecast and event == "job_error" and (job := self.forecast.running.pop(fields["jobid"], None)):
            self.failed[fields["jobid"]] = job

    def _is_shown(self, record: logging.LogRecord) -> bool:
        """A job that fails says why itself, and `conclude` repeats it."""
        event = str(getattr(record, "event", ""))
        if event in ("workflow_started", "job_error") or "CalledProcessError in file" in str(record.msg):
            return False
        return not self.forecast or record.levelno > logging.INFO

    def _report(self) -> None:
        while not self._stop.wait(EVERY):
            with self._lock:
                if self.forecast:
                    _say(self._status())

    def _status(self) -> str:
        assert self.forecast
        left = describe_time(self.forecast.seconds_left(time.time()))
        sureness = "about" if self.forecast.is_informed() else "at least"
        line = f"{self.done} of {self.total} jobs done, {sureness} {left} left"
        running = [
            job.name + (f" ({steps[0] / steps[1]:.0%})" if (steps := job.steps()) else "")
            for job in self.forecast.running.values()
        ]
        more = f" and {len(running) - 3} more" if len(running) > 3 else ""
        return f"{line}: {', '.join(running[:3])}{more}" if running else f"{line}."

    def conclude(self, succeeded: bool, whole: bool) -> None:
        """End with what failed, or else, for a `whole` study, with the scores, the warnings and the page."""
        for job in self.failed.values():
            cause = "".join(f" {text}" for text in _ERRORS.findall(job.text())[-1:])
            _say(f"error: {job.name} failed.{cause}" + (f"\n  Its log: {os.path.relpath(job.log)}" if job.log else ""))
        if not (succeeded and (self.forecast or self.is_current)):
            return
        results = self.folder / "results" / self.config.study
        if self.forecast:
            jobs = "1 job" if self.total == 1 else f"{self.total} jobs"
            _say(f"{jobs} took {describe_time(time.time() - self.began)}.")
        page = results / "report.html"
        lines = closing_lines(results) if whole and (results / "runs.csv").exists() else []
        # A report on what has finished leaves the page as it was, with the scores of then.
        is_page_current = whole and page.exists() and not (self.config.finished_only or self.config.redraw)
        print(*lines, f"The page: {page}" if is_page_current else f"The results: {results}", sep="\n")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
