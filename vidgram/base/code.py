"""The source of a user's module and of their other modules that it imports, found without running any of it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from vidgram.base.digests import digest_of, file_digest


def code_files(module: str) -> dict[str, Path]:
    """By the modules' names. vidgram and installed libraries are left out, but for the package of `module` itself."""
    files: dict[str, Path] = {}
    pending, seen = [module], set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        top = name.partition(".")[0]
        if top == "vidgram" or top in sys.stdlib_module_names:
            continue
        for found, file in _find(name):
            is_installed = {"site-packages", "dist-packages"} & set(file.parts)
            if found not in files and (not is_installed or top == module.partition(".")[0]):
                files[found] = file
                pending += _imports(found, file)
    return files


def code_digest(file: Path) -> str:
    """Comments and layout do not count."""
    return digest_of(ast.unparse(tree)) if (tree := _parse(file)) else file_digest(file)


def _find(module: str) -> Iterator[tuple[str, Path]]:
    """The files that importing `module` runs: its packages', and its own."""
    folders, parts = [str(Path.cwd()), *sys.path], module.split(".")
    for depth, part in enumerate(parts, 1):
        PathFinder.invalidate_caches()
        spec = PathFinder.find_spec(part, folders)
        if not spec and depth == 1:
            # An editable install may be known only to a finder of its own.
            with suppress(ValueError):
                spec = find_spec(part)
        if not spec:
            return
        if spec.origin and Path(spec.origin).is_file():
            yield ".".join(parts[:depth]), Path(spec.origin)
        folders = list(spec.submodule_search_locations or ())


def _imports(module: str, file: Path) -> Iterator[str]:
    """Every name that may be a module which this one imports."""
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    for node in ast.walk(tree) if (tree := _parse(file)) else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else []
            yield from (".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names)


def _parse(file: Path) -> ast.Module | None:
    """None for a compiled module, and for a faulty one, whose job will name the fault."""
    with suppress(SyntaxError, ValueError):
        return ast.parse(file.read_bytes())
    return None
