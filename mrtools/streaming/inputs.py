"""Which files Hadoop reads for -input, and how it cuts them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from mrtools.engine.schedule import Schedule
from mrtools.errors import InputError, Warn
from mrtools.plan import properties as names
from mrtools.plan.steps import Plan, Step
from mrtools.records.inputs import InputFile, is_hidden
from mrtools.records.splits import Split, cut_file

_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")
_LOCAL_BLOCK = 32 << 20


def local_path(path: str) -> str:
    """Return the path on this machine that a path or a file: URI names."""
    if re.match(r"(?!file:)[a-zA-Z][a-zA-Z0-9]+://", path):
        raise InputError(f"{path} is not on this machine. Copy it here, or use a real cluster.")
    return re.sub("^file:(//)?", "", path)


def find_inputs(arguments: Iterable[str], warn: Warn, *, recursive: bool) -> list[InputFile]:
    """Return the files of each comma-separated path or glob, as often as they are named."""
    files: list[str] = []
    for pattern in (p for argument in arguments for p in _outside_braces(argument)):
        globs = map(_python_glob, _alternatives(local_path(pattern)))
        matches = _visible(sorted({path for one in globs for path in glob.glob(one)}), warn)
        if not matches:
            raise InputError(f"{pattern}: no such input. Check the path or the pattern.")
        for match in matches:
            files += _listed(match, warn, recursive) if os.path.isdir(match) else [match]
    return [InputFile(os.path.abspath(path), os.path.getsize(path)) for path in files]


def _outside_braces(argument: str) -> list[str]:
    pieces, depth = [""], 0
    for character in argument:
        depth += (character == "{") - (character == "}")
        if character == "," and depth <= 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces


def _alternatives(pattern: str) -> list[str]:
    match = _INNERMOST_BRACES.search(pattern)
    if not match:
        return [pattern]
    before, after = pattern[: match.start()], pattern[match.end() :]
    return [one for choice in match[1].split(",") for one in _alternatives(before + choice + after)]


def _python_glob(pattern: str) -> str:
    return re.sub(r"\\(.)", lambda match: glob.escape(match[1]), pattern.replace("[^", "[!"))


def _visible(paths: list[str], warn: Warn) -> list[str]:
    hidden = [path for path in paths if is_hidden(os.path.abspath(path))]
    for path in hidden:
        if not path.endswith(("_SUCCESS", ".crc")):
            warn(f"{path} is skipped, as Hadoop skips names that start with _ or a dot.")
    return [path for path in paths if path not in hidden]


def _listed(directory: str, warn: Warn, recursive: bool) -> Iterator[str]:
    for path in _visible([os.path.join(directory, n) for n in sorted(os.listdir(directory))], warn):
        if not os.path.isdir(path):
            yield path
        elif recursive:
            yield from _listed(path, warn, recursive)
        else:
            raise InputError(f"{path} is a directory. To read it, pass -D {names.RECURSIVE}=true")


class HadoopSchedule(Schedule):
    """The splits of Hadoop's local mode, since a command may well be able to tell."""

    def splits(self, plan: Plan, step: Step, files: Sequence[InputFile]) -> Iterator[Split]:
        block = step.properties.number("fs.local.block.size", _LOCAL_BLOCK)
        total = sum(file.size or 0 for file in files)
        size = max(step.properties.number(names.MIN_SPLIT), min(total, block), 1)
        by_lines = step.input_format.lines_per_split
        cuts = (step.input_format.cut(f) if by_lines else cut_file(f, size) for f in files)
        return iter(sorted((s for cut in cuts for s in cut), key=lambda split: -split.length))
