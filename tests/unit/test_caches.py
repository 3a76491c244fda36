"""Where caches go without a home, and who can write there. `test_install.py` runs the whole program so."""

import getpass
import os
import pwd
import tempfile
from pathlib import Path

import numba
import pytest

from vidgram.base.caches import name_user, redirect_caches
from vidgram.base.meeting import meeting_place
from vidgram.neural.loops import compile_cached


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_a_home_that_can_be_written_keeps_its_caches(tmp_path):
    redirect_caches(lambda: tmp_path / "spare")
    assert not {"XDG_CACHE_HOME", "MPLCONFIGDIR"} & set(os.environ)


def test_models_in_a_cache_that_cannot_be_written_are_still_found(tmp_path):
    (tmp_path / ".cache/huggingface").mkdir(parents=True)
    (tmp_path / ".cache/snakemake").touch()
    redirect_caches(lambda: tmp_path / "spare")
    assert os.environ["XDG_CACHE_HOME"] == str(tmp_path / "spare")
    assert os.environ["HF_HOME"] == str(tmp_path / ".cache/huggingface")


def test_a_user_without_a_name_or_a_home_gets_both(tmp_path, monkeypatch):
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    os.environ.clear()
    name_user()
    redirect_caches(lambda: tmp_path)
    assert getpass.getuser() == str(os.getuid())
    assert os.environ["MPLCONFIGDIR"] == str(tmp_path / "matplotlib")


@pytest.mark.parametrize("fault", ["open to all", "a link", "another user's"])
def test_a_temporary_folder_that_others_could_write_is_not_used(fault, tmp_path, monkeypatch, caplog):
    if fault == "another user's":
        monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    usual = tmp_path / f"vidgram-{os.getuid()}-{os.uname().nodename}"
    if fault == "a link":
        (tmp_path / "elsewhere").mkdir(mode=0o700)
        usual.symlink_to("elsewhere")
    else:
        usual.mkdir(mode=0o700)
    if fault == "open to all":
        usual.chmod(0o777)
    given = meeting_place("numba")
    assert given == meeting_place("numba") and given.parent.stat().st_mode & 0o777 == 0o700
    assert not list(usual.iterdir()) and str(usual) in caplog.text


def test_a_loop_is_compiled_where_nothing_can_be_written(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(Path(os.devnull, "tmp")))
    # Numba has no folder for a function without a source file.
    double = compile_cached(eval("lambda number: 2 * number"))
    assert double(21) == 42 and double.signatures == [(numba.int64,)]
