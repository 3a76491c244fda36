"""The package's layers, which pyproject.toml lists."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

LINT = "import sys, importlinter.cli as c; sys.exit(c.lint_imports(no_cache=True))"


def lint(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run([sys.executable, "-c", LINT], cwd=folder, env=environment, capture_output=True, text=True)


def test_a_folder_imports_only_those_below_it(pytestconfig):
    result = lint(pytestconfig.rootpath)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(list(Path(pytestconfig.rootpath, "vidgram").glob("*.py"))) <= 4


def test_a_cycle_is_found(pytestconfig, tmp_path):
    unneeded = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(pytestconfig.rootpath / "vidgram", tmp_path / "vidgram", ignore=unneeded)
    shutil.copy(pytestconfig.rootpath / "pyproject.toml", tmp_path)
    (tmp_path / "vidgram/text/cycle.py").write_text("def later():\n    import vidgram.grammar.parser\n")
    result = lint(tmp_path)
    assert result.returncode == 1 and "vidgram.text is not allowed to import vidgram.grammar" in result.stdout
