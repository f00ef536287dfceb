"""What the tests of shipping share, with and without a cluster."""

import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import MRTOOLS

JOBS = Path(__file__).parents[1] / "cluster" / "jobs"
MOODY = JOBS / "moody.py"
STEERED = JOBS / "steered.py"
STEERED_INPUTS = {"names.csv": b'id,text\n1,"two\nlines"\n', "loans.csv": b"id,text\n1,4\n"}
ODD = """a b 'c' "d" $HOME `e` é,#=日本"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


def bare_python(age):
    """Return --python-bin for the OLDEST or NEWEST Python, with nothing installed."""
    oldest = os.environ.get("MRTOOLS_TEST_OLDEST_PYTHON", sys.executable)
    python = {"OLDEST": oldest, "NEWEST": sys.executable}[age]
    return ["--python-bin", shlex.join([python, "-S"])]


def start(*args, **options):
    command = [*MRTOOLS, *map(str, args)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, encoding="utf-8", **pipes, **options)


def finish(process, stdin=""):
    try:
        stdout, stderr = process.communicate(stdin, timeout=300)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def succeeds(*args, stdin="", **options):
    done = finish(start(*args, **options), stdin)
    assert done.returncode == 0, done.stderr
    return done


def fails(*args, **options):
    """Return the message of a command that must fail without a traceback of ours."""
    done = finish(start(*args, **options))
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert "mrtools/cluster" not in done.stderr, done.stderr
    return done.stderr


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def counter_lines(stderr):
    return [line for line in stderr.splitlines() if line.startswith("\t")]


def requirements_of_a_wheel(folder):
    """Return a requirements file that installs the module `shouting` with no network."""
    wheel = folder / "shouting-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("shouting.py", "def shout(text): return text.upper()")
        info = "shouting-1.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: shouting\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    requirements = folder / "requirements.txt"
    requirements.write_text(f"--no-index\n{wheel}\n")
    return requirements
