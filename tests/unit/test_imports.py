"""Who imports what, read from the source: the declared packages, the conda environments, and the single ways in."""

import ast
import re
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest
import yaml

from vidgram.video.settings import KINDS

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGE = sorted((ROOT / "vidgram").rglob("*.py"))
SCRIPTS = sorted((ROOT / "scripts").glob("*.py"))
DISTRIBUTIONS = {
    "PIL": "pillow",
    "ffmpeg": "ffmpeg-python",
    "rattler": "py-rattler",
    "yaml": "pyyaml",
}


@cache
def imports(file):
    """Every dotted name that the file imports, also inside its functions."""
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def source(module):
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def reached(*files):
    """The files, and those of the package that they import, directly or not."""
    found, pending = set(), list(files)
    while pending:
        if (file := pending.pop()) not in found and file.exists():
            found.add(file)
            pending += [source(name) for name in imports(file) if name.startswith("vidgram.")]
    return found


def packages(files):
    tops = {name.partition(".")[0] for file in files for name in imports(file)}
    tops -= {*sys.stdlib_module_names, "vidgram", "benchmarks", "tests", "tools"}
    return {DISTRIBUTIONS.get(top, top).replace("_", "-") for top in tops}


def named(requirements):
    return {re.match(r"[\w.-]+", requirement)[0].lower() for requirement in requirements}


def declared(*extras):
    return named(PROJECT["dependencies"]).union(*(named(PROJECT["optional-dependencies"][name]) for name in extras))


def environment(name):
    return named(yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"])


def test_every_imported_package_is_declared():
    # Benepar needs an older transformers than the rest, and so has only an environment.
    # Triton comes with torch's builds for a GPU, each of which names its own version.
    assert packages([*PACKAGE, *SCRIPTS]) - declared("languages", "video", "youtube") == {"benepar", "triton"}
    assert not packages((ROOT / "benchmarks").glob("*.py")) - declared("benchmarks")
    assert not packages((ROOT / "tools").rglob("*.py")) - declared()
    known = declared(*PROJECT["optional-dependencies"]) | environment("benepar")
    assert not packages((ROOT / "tests").rglob("*.py")) - known


def test_what_we_patch_is_capped_and_the_repackaged_fonts_are_pinned():
    requirements = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["slurm"]]
    patched = [re.search(r">=(\d+)\.(\d+).*,<(\d+)\.(\d+)$", line) for line in requirements if "snakemake" in line]
    assert [(int(bounds[3]) - int(bounds[1]), int(bounds[4]) - int(bounds[2])) for bounds in patched] == [(0, 1)] * 2
    assert ["==" in line for line in requirements if "noto" in line] == [True] * 3


def test_the_core_environment_is_an_install_with_every_language():
    assert environment("core") == declared("languages", "youtube") - {"snakemake", "py-rattler"}


@pytest.mark.parametrize(
    ("name", "scripts", "also"),
    [
        # A step that is handed to a script refers to functions of `key_files`.
        (
            "video",
            ["extract_features", "extract_regions", "detect_objects", "encode_segments"],
            ["vidgram.study.key_files", *(kind.code.partition(":")[0] for kind in KINDS.values())],
        ),
        ("benepar", ["parse_references"], []),
    ],
)
def test_an_environment_holds_what_its_scripts_import(name, scripts, also):
    files = reached(*(ROOT / f"scripts/{script}.py" for script in scripts), *map(source, also))
    # These are imported only once text is cut into words, which none of these jobs does.
    tokenizers = {"spacy", "rjieba", *named(PROJECT["optional-dependencies"]["languages"])}
    assert not packages(files) - tokenizers - environment(name)


def test_archives_have_one_opener():
    openers = [file for file in (*PACKAGE, *SCRIPTS) if {"zipfile", "tarfile"} & imports(file)]
    assert openers == [source("vidgram.media.archives")]


def test_hugging_face_models_have_one_loader():
    loading = re.compile(r"(?<!nn\.Embedding)\.from_pretrained\(|transformers\.pipeline\(|(hub|snapshot)_download\(")
    loaders = [file for file in (*PACKAGE, *SCRIPTS) if loading.search(file.read_text(encoding="utf-8"))]
    # The first fetches only a model's config, to learn its revision.
    assert loaders == [source("vidgram.base.digests"), source("vidgram.neural.hub")]
