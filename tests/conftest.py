import os
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import MRTOOLS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Started in the background, we would ignore Ctrl-C, and so would every command that we test.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Shell:
    """An empty directory with its own temporary directory, in which to run mrtools."""

    def __init__(self, root):
        self.home, self.temporary = root / "home", root / "temporary"
        self.home.mkdir()
        self.temporary.mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.temporary), "HOME": str(self.home)}
        self.env.pop("PYTHONUNBUFFERED", None)

    def write(self, name, content, mode=0o644):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return path

    def job(self, body, top="", name="job.py", main="TheJob.run()"):
        """Write a script with a class TheJob, whose body is given."""
        lines = [
            "import os, sys, time",
            "from mrjob.job import MRJob",
            "from mrjob.protocol import *",
            "from mrjob.step import *",
            textwrap.dedent(top),
            "class TheJob(MRJob):",
            textwrap.indent(textwrap.dedent(body), "    "),
            "if __name__ == '__main__':",
            textwrap.indent(textwrap.dedent(main), "    "),
        ]
        return self.write(name, "\n".join(lines))

    def start(self, *args, command=MRTOOLS, **settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*command, *map(str, args)], cwd=self.home, env=self.env, **{**pipes, **settings}
        )

    def run(self, *args, stdin="", status=0, **settings):
        process = self.start(*args, **settings)
        stdout, stderr = process.communicate(stdin.encode(), timeout=600)
        done = subprocess.CompletedProcess(
            args, process.returncode, stdout.decode(), stderr.decode()
        )
        assert done.returncode == status, done.stderr
        assert self.leftovers() == []
        return done

    def parts(self, directory="out"):
        return {
            path.name: path.read_bytes() for path in sorted(Path(self.home, directory).iterdir())
        }

    def leftovers(self):
        return [*self.temporary.iterdir(), *self.home.glob(".*mrtools*")]


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


@pytest.fixture(params=["fork", "spawn", "inline"])
def way(request, shell):
    """Arguments for each way of starting tasks."""
    if request.param == "inline":
        return ["-r", "inline"]
    shell.env["MRTOOLS_START_METHOD"] = request.param
    return []
