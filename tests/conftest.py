import os
import shutil
from pathlib import Path

import pytest

from vidgram.base.collector import collect_rarely
from vidgram.base.cores import usable_cores
from vidgram.media.programs import FOLDER_VARIABLE, REMEDY, find

LONGEST = ["tests/workflow/test_example.py", "tests/workflow", "tests/release"]
"""These start first, so that no worker is left alone with one at the end."""

collect_rarely()
if "PYTEST_XDIST_WORKER" in os.environ:
    # The workers fill the cores, and torch's threads crawl when they share one.
    os.environ["OMP_NUM_THREADS"] = "1"
if not shutil.which("nvidia-smi"):
    # Triton reads this when it is first imported, and then runs its kernels on the CPU.
    os.environ["TRITON_INTERPRET"] = "1"
if find("ffmpeg") and not shutil.which("ffmpeg"):
    # Tests make their videos with a plain `ffmpeg`.
    os.environ["PATH"] += os.pathsep + str(Path(find("ffmpeg")).parent)


def pytest_terminal_summary(terminalreporter):
    if not find("ffmpeg"):
        terminalreporter.write_line(f"The tests with videos need ffmpeg: {REMEDY}", red=True)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Each worker takes some gigabytes, and more than four would only wait for the longest file."""
    return min(usable_cores(), 4)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in LONGEST])


@pytest.fixture
def no_ffmpeg(tmp_path_factory, monkeypatch):
    """A machine with a shell and little else. The value is the folder in which vidgram would install FFmpeg."""
    machine = tmp_path_factory.mktemp("bare")
    for program in ("bash", "which"):
        (machine / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(machine))
    monkeypatch.setenv(FOLDER_VARIABLE, str(machine / "own programs"))
    return machine / "own programs"


@pytest.fixture
def fused(monkeypatch):
    """The factored chart takes a GPU's path on the CPU, with its kernels in Triton's interpreter."""
    pytest.importorskip("triton")
    if "TRITON_INTERPRET" not in os.environ:
        pytest.skip("beside a GPU the kernels are compiled, and `python -m benchmarks.gpu` checks them")
    from vidgram.grammar import factored_kernels

    monkeypatch.setattr("vidgram.grammar.factored_forest.splits_on", lambda device: factored_kernels.FusedSplits)
    return factored_kernels


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the real data is not beside this checkout")
    return folder
