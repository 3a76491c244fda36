"""vidgram as users install it, away from the checkout."""

import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.workflow.running import ROOT, SMALL
from vidgram.media.programs import locate

WORKFLOW = ("Snakefile", "config.yaml", "configs", "envs", "profiles", "rules", "scripts")
TORCH = re.search(r"torch==\S+", (ROOT / "envs/core.yaml").read_text())[0]


def call(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, result.stdout[-6000:]
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_package_the_workflow_and_the_licence(wheel):
    def files(*names):
        found = (path for name in names for path in (ROOT / name, *(ROOT / name).rglob("*")))
        return {
            path.relative_to(ROOT).as_posix() for path in found if path.is_file() and path.parent.name != "__pycache__"
        }

    names = set(zipfile.ZipFile(wheel).namelist())
    assert files("vidgram") | {f"vidgram/workflow/{name}" for name in files(*WORKFLOW)} <= names
    assert any(name.endswith("/LICENSE") for name in names)


def test_the_wheel_runs_the_example_with_its_own_workflow_and_an_ffmpeg_that_is_not_on_the_path(
    wheel, tmp_path, request
):
    programs = Path(locate("ffmpeg")).parent
    installed = request.getfixturevalue("no_ffmpeg")
    installed.mkdir()
    (installed / "bin").symlink_to(programs)
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel)
    (empty := tmp_path / "empty").mkdir()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = tmp_path / "site/bin/vidgram", "run", "--cores", "2"
    assert "rule train:" in call(*command, "all", "--dry-run", cwd=empty, env=environment)
    (tmp_path / "quick.yaml").write_text(
        "corpora: {shapes: {shards: 1, punctuator: null, harvest: {unpunctuated: cues}}}"
    )
    target = "results/example/runs/ptc-pcfg/shapes/40/seed-1110/summary.csv"
    output = call(*command, target, "--configfile", SMALL, tmp_path / "quick.yaml", cwd=empty, env=environment)
    assert (empty / target).exists()
    assert str(tmp_path / "site/vidgram/workflow/profiles") in output


def test_the_wheel_knows_its_configs_and_its_profile_by_name(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CONFIG_HOME": str(tmp_path)}
    command = sys.executable, "-m", "vidgram", "run", "--dry-run", "--profile", "slurm", "--sdm", "env-modules"
    output = call(*command, "--configfile", "paper-s3d", "table_small", cwd=tmp_path, env=environment)
    assert "rule train:" in output and "slurm_partition=gpu" in output
    assert all(str(site / "vidgram/workflow" / name) in output for name in ("configs/paper-s3d.yaml", "profiles/slurm"))


def test_the_wheel_parses_english_with_no_network_and_nothing_to_compile(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
import vidgram.cli
vidgram.cli.main(["parse", "en"])
print(vidgram.__file__, "numba" in sys.modules)
"""
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = call(sys.executable, "-c", program, input="chop the onion\n", cwd=tmp_path, env=environment)
    tree, ending = output.splitlines()
    assert re.sub(r"[NT]\d+ ", "", tree) == "((chop) ((the) (onion)))"
    assert ending == f"{site / 'vidgram/__init__.py'} False"


@pytest.mark.parametrize("target", ["example", "test"])
def test_the_readmes_first_screen_has_a_target_that_sets_up_ffmpeg_first(target):
    screen = "\n".join((ROOT / "README.md").read_text(encoding="utf-8").splitlines()[:25])
    assert all(text in screen for text in (f"make {target}", "pip install .", "vidgram run", "Linux", "WSL"))
    commands = call("make", "--dry-run", "--always-make", target, cwd=ROOT)
    assert re.search(r"pip install.*vidgram install ffmpeg.*bin/(snakemake all|pytest)", commands, re.DOTALL)


@pytest.fixture
def locked(wheel, tmp_path, monkeypatch):
    """An install and a home that cannot be written, as in a container. The value is the temporary folder.

    Files stand in the way of folders, since permissions do not stop root.
    """
    site, temporary = tmp_path / "site", tmp_path / "tmp"
    zipfile.ZipFile(wheel).extractall(site)
    for package in site.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(variable, raising=False)
    temporary.mkdir()
    monkeypatch.setenv("HOME", os.devnull)
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.chdir(tmp_path)
    return temporary


def test_a_read_only_install_parses_and_keeps_what_it_compiled(locked):
    program = """
import vidgram
from vidgram.text.tokens import tokenize
for tree in vidgram.load("en").parse([["chop", "the", thing] for thing in ("onion", "garlic", "leek")]):
    print(tree.brackets())
print(*tokenize("ฉันกินข้าว", "th"))
"""
    *trees, thai = call(sys.executable, "-c", program).splitlines()
    assert len(trees) == 3 and re.sub(r"[NT]\d+ ", "", trees[0]) == "((chop) ((the) (onion)))"
    assert thai.startswith("ฉัน กิน")
    assert list(locked.glob("vidgram-*/numba/*/*.nbc"))


def test_a_read_only_install_draws_a_figure_without_a_warning(locked):
    output = call(sys.executable, "-m", "vidgram", "run", "figure2", "--configfile", "published")
    assert Path("results/published/figures/figure2.png").exists()
    assert "MPLCONFIGDIR" not in output
    assert Path(".snakemake/cache/snakemake").is_dir()


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_clean_environment_runs_the_example(origin, wheel, tmp_path):
    """The git URL gives what is committed."""
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    call(tmp_path / "venv/bin/pip", "install", TORCH, wheel if origin == "wheel" else f"git+{ROOT.as_uri()}")
    (empty := tmp_path / "empty").mkdir()
    call(tmp_path / "venv/bin/vidgram", "run", "--cores", "2", "all", "--configfile", SMALL, cwd=empty)
    assert "synthetic" in (empty / "results/example/report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_lowest_versions_pass_the_unit_tests_and_run_the_example(tmp_path):
    """Each lower bound is installed as it is written, so it must name a release, and all must fit together.

    It leaves out torch's bound, whose build on PyPI brings gigabytes of CUDA, and the extras `video`, which needs that
    build, and `slurm`, which demands newer versions of the rest.
    """
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    bounded = [*project["dependencies"], *extras["languages"], *extras["youtube"]]
    lowest = [line.replace(">=", "==") for line in bounded if not line.startswith("torch>")]
    tools = [line for line in extras["dev"] if not line.startswith("vidgram")]
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    call(python, "-m", "pip", "install", TORCH, *lowest, *tools, ROOT)
    example = "tests/workflow/test_example.py::test_the_page_shows_each_system_beside_the_references"
    call(
        python, "-m", "pytest", "-q", "--tb=short", f"--basetemp={tmp_path / 'tests'}", "tests/unit", example, cwd=ROOT
    )
