"""A SLURM cluster of one node with one mock GPU, in a network namespace that has only loopback. Needs root."""

import os
import shutil
import signal
import socket
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.workflow.running import ROOT
from vidgram.base.collector import ONLY_CPU

PROGRAMS = ("ip", "nsenter", "munged", "slurmctld", "slurmd", "sbatch")
PROFILE = [
    f"--profile={ROOT}/profiles/slurm",
    # Without an accounting database, only squeue knows a job's state.
    "--slurm-status-command=squeue",
    "--slurm-init-seconds-before-status-checks=2",
    "--seconds-between-status-checks=2",
]

needs_cluster = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, PROGRAMS)), reason=f"needs root and {', '.join(PROGRAMS)}"
)


def wait_for(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return result


class Cluster:
    def __init__(self, namespace, folder):
        # `ip netns exec` would hide the cgroups, which slurmd reads.
        self.enter = ["nsenter", f"--net=/run/netns/{namespace}"]
        self.environment = os.environ | {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}:{os.environ['PATH']}"}
        # The jobs ask for the cluster's GPU, but must not compute on it, since it is a mock.
        self.environment[ONLY_CPU] = "1"

    def call(self, *command):
        return subprocess.run([*self.enter, *command], env=self.environment, capture_output=True, text=True).stdout

    @contextmanager
    def running(self, *command, **options):
        with subprocess.Popen([*self.enter, *command], env=self.environment, **options) as process:
            try:
                yield process
            finally:
                process.send_signal(signal.SIGTERM)
                try:
                    process.wait(20)
                except subprocess.TimeoutExpired:
                    process.kill()

    def jobs(self):
        """Every job so far, as the fields that scontrol shows."""
        lines = self.call("scontrol", "--oneliner", "show", "job").splitlines()
        return [
            dict(field.split("=", 1) for field in line.split() if "=" in field) for line in lines if "JobId" in line
        ]


@contextmanager
def cluster():
    namespace = f"vidgram-{os.getpid()}"
    # munged refuses a socket in a folder that others cannot reach, as pytest's are.
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        _configure(folder)
        subprocess.run(["ip", "netns", "add", namespace], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", namespace], check=True)
        subprocess.run(["ip", "-n", namespace, "link", "set", "lo", "up"], check=True)
        # With 127.0.0.1 as the only address, SLURM's lookups find none.
        subprocess.run(["ip", "-n", namespace, "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        slurm, log = Cluster(namespace, folder), stack.enter_context((folder / "daemons.log").open("w"))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(slurm.running("munged", "--foreground", f"--socket={folder}/munge", *files, stderr=log))
        wait_for((folder / "munge").exists, "munged", 30)
        daemons = [
            stack.enter_context(slurm.running(name, "-D", stdout=log, stderr=log)) for name in ("slurmctld", "slurmd")
        ]
        stack.callback(slurm.call, "scancel", "--user=root")

        def is_ready():
            assert all(daemon.poll() is None for daemon in daemons), (folder / "daemons.log").read_text()
            return "idle" in slurm.call("sinfo")

        wait_for(is_ready, "the node", 60)
        yield slurm


def _configure(folder):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "ProctrackType": "proctrack/linuxproc",
        "MailProg": shutil.which("true"),
        "SelectType": "select/cons_tres",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "MinJobAge": 3600,
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000 Gres=gpu:1",
    }
    lines = [f"{key}={value}" for key, value in settings.items()]
    lines += [
        f"PartitionName={name} Nodes={host} Default={default}" for name, default in (("cpu", "YES"), ("gpu", "NO"))
    ]
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    os.mknod(folder / "gpu0", stat.S_IFCHR, Path(os.devnull).stat().st_rdev)
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu0\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    # Snakemake's job step clears SLURM's variables, and this cluster's config is not in the default place.
    (folder / "srun").touch(0o755)
    (folder / "srun").write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n')
    for name in ("state", "spool"):
        (folder / name).mkdir()
