"""What has become of a job that SLURM did not finish."""

import getpass
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

_EVICTED = ("PREEMPTED", "NODE_FAIL")
_OUT_OF_MEMORY = re.compile(
    r"OUT_OF_MEMORY|oom[-_]kill|task \d+: Out Of Memory|[Ee]xceeded (job |step )?memory limit|"
    r"\b(_Array)?MemoryError|can.t allocate memory"
)
"""As SLURM, Python and torch say it of the node's memory. More of that does not help a GPU that is full."""


def without_limbo(states: Mapping[str, str]) -> dict[str, str]:
    """These states by job id, with FAILED for a job that was evicted and has not been put back in the queue.

    Whether SLURM requeues such a job depends on the partition. If it does not, the state never changes again.
    """
    evicted = {job for job, state in states.items() if state in _EVICTED}
    queue = _ask("squeue", "--all", "--noheader", "--format=%A", f"--user={getpass.getuser()}") if evicted else None
    ended = set() if queue is None else evicted - set(queue.split())
    return {job: "FAILED" if job in ended else state for job, state in states.items()}


def ran_out_of_memory(job: str, report: str, log: Path | None) -> bool:
    """`report` has the job's own state, which is only FAILED if it was one of its steps that was killed."""
    steps = _ask("sacct", "--noheader", "--parsable2", "--format=State", f"--jobs={job}") or ""
    printed = log.read_text(errors="replace") if log and log.is_file() else ""
    return any(map(_OUT_OF_MEMORY.search, [report, steps, printed]))


def _ask(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
