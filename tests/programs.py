"""Mock programs on the PATH."""

import os


def install(folder, monkeypatch, **scripts):
    """Each keyword is a program's name, with `_` for `-`, and its value a shell script."""
    folder.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (file := folder / name.replace("_", "-")).write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
