"""The real Snakemake, its SLURM plugin and the shipped profile, on mocks of SLURM's commands and of Apptainer."""

import re
import subprocess
import sys

import pytest

from tests.miniature import serve, write_zip
from tests.programs import install
from tests.workflow.running import ROOT, Workflow

UNPACKED = "work/paper/unpacked/model/weights/benepar_en3.zip"
ON_SLURM = ["--profile", "slurm", "--sdm", "env-modules", "--slurm-status-command=sacct", "--latency-wait=0"]


@pytest.fixture
def workflow(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write_zip(tmp_path / "data/weights/benepar_en3.zip", {"config.json": "{}"})
    return Workflow(tmp_path, "paper")


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Job n runs nothing, and ends in the nth of the given states. Gives a function for the jobs' options."""

    def start(*states):
        (tmp_path / "states").write_text("".join(f"{job}|{state}\n" for job, state in enumerate(states, 1)))
        (calls := tmp_path / "calls").touch()
        # Were the workflow to wait for a job for ever, it would end here with too few calls.
        patience = f'echo >> "{tmp_path}/polls"; [ $(wc -l < "{tmp_path}/polls") -lt 100 ] || kill -KILL $PPID'
        install(
            tmp_path / "bin",
            monkeypatch,
            sbatch=f'echo "$@" >> "{calls}"; wc -l < "{calls}"',
            sacct=f'case "$*" in *JobIdRaw*) {patience}; cat "{tmp_path}/states";; esac',
            sacctmgr="echo my-lab",
            **dict.fromkeys(["scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"], ""),
        )
        return lambda: [line.partition("--wrap")[0] for line in calls.read_text().splitlines()]

    return start


def test_a_preempted_job_is_submitted_again_and_only_a_lack_of_memory_brings_more(workflow, slurm, monkeypatch):
    monkeypatch.setenv("VIDGRAM_CPU_PARTITION", "2-days")
    monkeypatch.setenv("VIDGRAM_ACCOUNT", "my-lab")
    submitted = slurm("PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT", "FAILED")
    command = [sys.executable, ROOT / "tests/workflow/hasty.py", "run", UNPACKED, *ON_SLURM, "--configfile", "paper"]
    assert subprocess.run(command, cwd=workflow.folder).returncode == 1
    assert [re.search(r"--mem[ =](\d+)", job)[1] for job in submitted()] == ["1000", "1000", "2000", "2000"]
    assert all("-p 2-days" in job and "-A my-lab" in job for job in submitted())


def test_the_profile_gives_ocr_no_gpu(workflow, monkeypatch):
    monkeypatch.setenv("VIDGRAM_GPU_PARTITION", "gpu-v100")
    targets = [f"work/paper/features/howto100m/{group}/shard-0" for group in ("ocr", "s3dg")]
    plan = workflow.run(*targets, *ON_SLURM, "--dry-run", corpora={"howto100m": {"shards": 1}})
    resources = dict(re.findall(r"^rule (extract_features\w*):.*?resources: (.*?)$", plan, re.MULTILINE | re.DOTALL))
    assert "gpu=1" in resources["extract_features"] and "partition=gpu-v100" in resources["extract_features"]
    assert "gpu" not in re.sub(r"tmpdir=\S+", "", resources["extract_features_on_cpu"])


def test_a_job_runs_in_its_environments_image_and_sees_the_data_the_models_and_the_gpu(workflow, tmp_path, monkeypatch):
    note = f'echo "$APPTAINER_NV $APPTAINER_BIND $HF_HOME $*" > "{tmp_path}/started"'
    run_it = 'while [ "$1" != bash ]; do shift; done; exec "$@"'
    apptainer = f'[ "$1" != --version ] || exec echo apptainer version 1.4.0; {note}; {run_it}'
    install(tmp_path / "bin", monkeypatch, apptainer=apptainer, nvidia_smi="", python=f'exec "{sys.executable}" "$@"')
    monkeypatch.setenv("VIDGRAM_CONTAINERS", str(tmp_path))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "models"))
    targets = "work/paper/references/didemo.trees", "work/paper/features/howto100m/ocr/shard-0"
    # With no mirror of its own, a download that slipped through would leave the machine.
    with serve(tmp_path / "models") as server:
        output = workflow.run(*targets, "--sdm", "apptainer", status=1, mirror=server.address)
    assert "vidgram container benepar core video" in output and not server.requests

    (tmp_path / "core.sif").touch()
    workflow.run(UNPACKED, "--sdm", "apptainer")
    assert (tmp_path / UNPACKED / "config.json").exists()
    with_gpu, mounts, models, *command = (tmp_path / "started").read_text().split()
    assert with_gpu == "true" and {str(tmp_path / "data"), models} <= set(mounts.split(","))
    assert str(tmp_path / "core.sif") in command
