"""The shrunk example through a real slurmctld and slurmd, with the shipped profile."""

import json

import pytest

from tests.workflow.running import SMALL, Workflow, conda_arguments
from tests.workflow.slurm import PROFILE, cluster, needs_cluster, wait_for

CHANGES = {
    "compute": {"device": "auto"},
    "span_encoders": {"small-tower": {"kind": "tests.workflow.dawdling:Dawdling"}},
    "corpora": {"shapes": {"shards": 1, "training": {"batch_size": 2, "epochs": 2}}},
    "experiments": [
        {"systems": ["ptc-pcfg"], "corpus": "shapes", "scales": [40], "benchmarks": ["descriptions"]},
        {
            "systems": ["c-pcfg", "mmc-pcfg"],
            "corpus": "shapes",
            "scales": [40],
            "seeds": [1],
            "benchmarks": ["descriptions"],
        },
    ],
}


@pytest.mark.slow
@needs_cluster
def test_training_resumes_after_a_requeue_and_after_its_time_limit(tmp_path):
    workflow, conda = Workflow(tmp_path, SMALL), conda_arguments()
    workflow.run("all", *conda, "--conda-create-envs-only", **CHANGES)
    command = workflow.command("all", *conda, *PROFILE, **CHANGES)
    (tmp_path / "dawdle").touch()
    runs, log = tmp_path / "results/example/runs/ptc-pcfg/shapes/40", tmp_path / "snakemake.log"

    def training(seed):
        """The running job of this seed, once it has begun its steps."""
        assert snakemake.poll() is None, log.read_text()[-6000:]
        for job in slurm.jobs():
            if job["JobState"] == "RUNNING" and job["Comment"].startswith("rule_train_wildcards_ptc-pcfg"):
                if not job["Comment"].endswith(str(seed)):
                    return None
                return job if (tmp_path / "dawdling").exists() else None

    with (
        cluster() as slurm,
        log.open("w") as output,
        slurm.running(*command, cwd=tmp_path, stdout=output, stderr=output) as snakemake,
    ):
        interrupted = {}
        for change in ("requeue", "time limit"):
            seed, job = wait_for(
                lambda: next(((s, j) for s in {1110, 1117} - set(interrupted) if (j := training(s))), None),
                "a training job",
                900,
            )
            interrupted[seed] = number = job["JobId"]
            if change == "requeue":
                slurm.call("scontrol", "requeue", number)
            else:
                slurm.call("scontrol", "update", f"JobId={number}", "EndTime=now+2")
            wait_for((runs / f"seed-{seed}/checkpoint.safetensors").exists, f"the checkpoint after the {change}", 120)
            (tmp_path / "dawdling").unlink()
        (tmp_path / "dawdle").unlink()
        requeued, timed_out = interrupted.values()
        slurm.call("scontrol", "update", f"JobId={requeued}", "StartTime=now")
        assert snakemake.wait(900) == 0, log.read_text()[-6000:]
        jobs = {job["JobId"]: job for job in slurm.jobs()}

    assert (jobs[requeued]["Restarts"], jobs[requeued]["JobState"]) == ("1", "COMPLETED")
    # A job that ends on the warning signal, just before its limit, counts as failed.
    assert jobs[timed_out]["JobState"] in ("TIMEOUT", "FAILED")
    assert "error: train" not in log.read_text()
    retry = [job for job in jobs.values() if job["Comment"] == jobs[timed_out]["Comment"]][-1]
    assert retry["TimeLimit"] > jobs[requeued]["TimeLimit"]
    assert retry["MinMemoryNode"] == jobs[requeued]["MinMemoryNode"]
    by_rule = {job["Comment"].removeprefix("rule_").partition("_wildcards")[0]: job for job in jobs.values()}
    with_gpu = {rule for rule, job in by_rule.items() if "gpu:1" in job.get("TresPerJob", "")}
    assert with_gpu == {"train", "extract_features"}
    without = {"harvest", "choose_videos", "catalogue_videos", "build_dataset", "index_clips", "parse"}
    assert set(by_rule) - with_gpu == without | {"count_symbols", "sample_clips"}
    assert all(job["NumTasks"] == "1" for job in jobs.values())

    resumed = {path: path.read_bytes() for path in runs.glob("*/grammar.safetensors")}
    assert [len(json.loads(path.read_text())["resumed_at"]) for path in runs.glob("*/run.json")] == [1, 1]
    workflow.run(*(path.relative_to(tmp_path) for path in resumed), "--force", *conda, **CHANGES)
    assert {path: path.read_bytes() for path in resumed} == resumed
