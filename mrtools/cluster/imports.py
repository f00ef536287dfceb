"""Which modules a job imports, and which of those are the user's own."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

#: These always travel, and what they import on a node is in the standard library.
RUNTIME = ("mrjob", "mrtools")

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_DYNAMIC_IMPORTS = {"import_module", "__import__"}


@dataclass
class Imports:
    """Top-level modules and packages, outside the standard library."""

    #: The user's files, by their path under an entry of sys.path.
    own: dict[str, Path] = field(default_factory=dict)
    third_party: set[str] = field(default_factory=set)


def follow_imports(names: Iterable[str], beside: list[str], shipped: set[str]) -> Imports:
    """Return what importing these modules may import, looking first in the folders *beside*.

    The source is read rather than run, so imports inside functions count. The *shipped* packages
    are taken as the user's own even if they are installed.
    """
    found, seen, pending = Imports(), set(RUNTIME), list(names)
    while pending:
        name = pending.pop().partition(".")[0]
        if name in seen:
            continue
        seen.add(name)
        for location in locations(name, beside):
            installed = not _LIBRARY_FOLDERS.isdisjoint(location.parts)
            if installed and name not in shipped:
                found.third_party.add(name)
            elif installed or not location.is_relative_to(sysconfig.get_path("stdlib")):
                files = files_under(location)
                found.own.update(files)
                pending.extend(imported_by(files.values()))
    return found


def locations(name: str, beside: list[str] | None = None) -> list[Path]:
    """Return the file of a top-level module or the folders of a package, without importing it."""
    spec = _find(name, beside or [])
    if spec is None:
        return []
    places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
    return [Path(place) for place in places if Path(place).exists()]  # not in a zip


def files_under(location: Path) -> dict[str, Path]:
    """Return a module, or a package's code and data, by the path that an import looks for."""
    if location.is_file():
        return {location.name: location}
    return {
        f"{location.name}/{name}": path
        for child in sorted(location.iterdir())
        if child.exists() and child.name != "__pycache__" and not child.name.startswith(".")
        for name, path in files_under(child).items()
    }


def imported_by(files: Iterable[Path]) -> Iterator[str]:
    """Yield the absolute imports written in the Python files among these."""
    for file in files:
        if file.suffix == ".py":
            yield from imported_in(file.read_bytes())


def imported_in(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return  # a package may hold templates or dead code that nothing imports
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
        elif isinstance(node, ast.Call) and node.args:
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            name = getattr(node.args[0], "value", None)
            if called in _DYNAMIC_IMPORTS and isinstance(name, str):
                yield name


def _find(name: str, beside: list[str]) -> ModuleSpec | None:
    if not name.isidentifier() or name == "__main__":
        return None
    nearby = PathFinder.find_spec(name, beside)
    if nearby and nearby.has_location:
        return nearby
    try:
        return importlib.util.find_spec(name) or nearby
    except ValueError:
        return None  # made at run time, with no file behind it
