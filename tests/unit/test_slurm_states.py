import pytest

from tests.programs import install
from vidgram.study.slurm import ran_out_of_memory, without_limbo


def test_an_evicted_job_has_failed_unless_it_is_queued_again(tmp_path, monkeypatch):
    states = {"1": "PREEMPTED", "2": "PREEMPTED", "3": "NODE_FAIL", "4": "COMPLETED"}
    install(tmp_path, monkeypatch, squeue="echo 2; echo 11")
    assert without_limbo(states) == states | {"1": "FAILED", "3": "FAILED"}
    install(tmp_path, monkeypatch, squeue="exit 1")
    assert without_limbo(states) == states


@pytest.mark.parametrize(
    ("steps", "printed", "expected"),
    [
        ("OUT_OF_MEMORY", "", True),
        ("FAILED", "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.", True),
        ("FAILED", "MemoryError", True),
        ("FAILED", "torch.OutOfMemoryError: CUDA out of memory.", False),
        ("CANCELLED", "*** JOB 7 ON node CANCELLED AT noon DUE TO TIME LIMIT ***", False),
    ],
)
def test_a_lack_of_memory_is_told_from_other_failures(tmp_path, monkeypatch, steps, printed, expected):
    install(tmp_path, monkeypatch, sacct=f"echo FAILED; echo {steps}")
    (log := tmp_path / "7.log").write_text(printed)
    assert ran_out_of_memory("7", "SLURM status is: 'FAILED'.", log) == expected
