"""The Python code that a job needs on a node that has only Python."""

import pickletools
import sys
from dataclasses import dataclass
from pathlib import Path
from types import CodeType

from mrtools.cluster.imports import RUNTIME, files_under, follow_imports, imported_in, locations
from mrtools.plan.bytecode import nested_code
from mrtools.plan.source import JobSource
lazy from mrtools.plan.pickling import Recipe, pickled_class


@dataclass(frozen=True)
class Code:
    #: By their path under an entry of sys.path.
    files: dict[str, Path]
    #: Which of the files is the job's script, if it has one.
    script: str | None
    #: Installed packages that the job imports, and that stay behind.
    third_party: set[str]


def code_of(source: JobSource) -> Code:
    files = {
        name: file
        for package in RUNTIME
        for name, file in files_under(locations(package)[0]).items()
        if file.suffix == ".py"
    }
    shipped = {"cloudpickle", "streaming_jobs"}
    if source.kind == "pickle":
        found = follow_imports(["cloudpickle", *_named_in_pickle(source)], [], shipped)
        return Code({**found.own, **files}, None, found.third_party)
    path = Path(str(source.path)).resolve()
    name, root = _importable_name(source, path)
    package = [name.partition("/")[0]] if "/" in name else []
    imports = [*package, *imported_in(path.read_bytes()), *source.own_modules()]
    # A script sees its neighbours as top-level modules, even inside a package.
    beside = [str(root)] if source.kind == "module" else [str(path.parent), str(root)]
    found = follow_imports(imports, beside, shipped.union(package))
    return Code({**found.own, name: path, **files}, name, found.third_party)


def _importable_name(source: JobSource, path: Path) -> tuple[str, Path]:
    """Return the path of the job's file under an entry of sys.path, and that entry."""
    if source.kind == "module":
        parts = [*str(source.module).split("."), *(["__init__"] if path.stem == "__init__" else [])]
        return "/".join(parts) + path.suffix, Path(*path.parts[: -len(parts)])
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    return path.relative_to(root).as_posix(), root


def _named_in_pickle(source: JobSource) -> list[str]:
    """Return the loaded modules whose names occur in a pickled class, or in its methods."""
    pickled = pickled_class(source.loaded, _as_words)
    words = (word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str))
    return [word for word in words if word in sys.modules or _is_module_file(word)]


def _as_words(code: CodeType) -> Recipe:
    used = (item for part in nested_code(code) for item in (*part.co_names, *part.co_consts))
    return list, ([item for item in used if isinstance(item, str)],)


def _is_module_file(word: str) -> bool:
    # A bare folder would count as a namespace package, and any word might name one.
    return any(place.is_file() or (place / "__init__.py").exists() for place in locations(word))
