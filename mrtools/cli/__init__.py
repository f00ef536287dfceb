"""The `mrtools` command. Each subcommand is a module with main(argv), imported on demand."""

import gc
import sys
from importlib import import_module
from types import ModuleType
lazy from importlib.metadata import version

from mrtools.exits import reporting_failure, show_usage

_COMMANDS = {
    "run": "JOB [job options] INPUT... [-o DIR] [-r local|inline|hadoop|emr]",
    "check": "JOB [job options] INPUT...",
    "streaming": "<the flags of hadoop-streaming.jar>",
    "bundle": "JOB [job options] -o DIR",
    "jobs": "",
}
_USAGE = "\n".join(
    [
        *(f"usage: mrtools {name} {arguments}".rstrip() for name, arguments in _COMMANDS.items()),
        "",
        "JOB is a script, or a name that `mrtools jobs` lists.",
        "For a job's options, run: mrtools run JOB --help",
    ]
)


def main() -> int:
    command, *argv = sys.argv[1:] or [""]
    if command == "--version":
        print("mrtools", version("mrtools"))
        return 0
    if command not in _COMMANDS:
        asked = command in ("-h", "--help")
        if command and not asked:
            print(f"mrtools: {_not_a_command(command)}", file=sys.stderr)
        return show_usage(_USAGE + "\n", asked=asked)
    with reporting_failure():
        status: int = _import_for_good(f"mrtools.cli.{command}").main(argv)
    return status


def _import_for_good(name: str) -> ModuleType:
    """Import a module, and spare the garbage collector what that makes: a tenth of a tiny job."""
    gc.disable()
    module = import_module(name)
    gc.freeze()
    gc.enable()
    return module


def _not_a_command(word: str) -> str:
    remedy = f" To run it: mrtools run {word}" if word.endswith(".py") else ""
    return f"{word} is not a command.{remedy}"
