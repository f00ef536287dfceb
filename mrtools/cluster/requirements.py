"""Third-party packages, installed on the launcher into a folder that travels."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from mrtools.cluster.failure import ClusterError
from mrtools.plan.recompiling import python_version


@dataclass(frozen=True)
class Target:
    """The nodes' Python version and pip platform tags. Left empty, they are the launcher's."""

    version: str | None = None
    platforms: tuple[str, ...] = ()
    #: The version is the usual one for such nodes, though tasks run a command of the user's.
    is_guess: bool = False

    @property
    def python(self) -> str:
        return self.version or python_version()


def version_in(python_bin: list[str]) -> str | None:
    """Return the version that a command such as `python3.11` names."""
    match = re.search(r"python(3\.\d+)\b", " ".join(python_bin))
    return match[1] if match else None


def pip_command(requirements: str, target: Target, folder: Path) -> list[str]:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    command += ["--no-compile", "--target", str(folder), "--requirement", requirements]
    if target.platforms or target.python != python_version():
        # pip can build from source only for the Python that runs it.
        command += ["--only-binary=:all:", "--python-version", target.python]
        command += [f"--platform={platform}" for platform in target.platforms]
    return command


def install(requirements: str, target: Target, folder: Path) -> None:
    folder.mkdir()
    command = pip_command(requirements, target, folder)
    pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if pip.returncode:
        raise ClusterError(
            f"pip could not install {requirements} for the nodes' Python {target.python}:\n"
            f"{pip.stderr.strip()}\n"
            "Unless the nodes' Python is the same as this one, every package needs a wheel; "
            "`pip wheel` builds one, and the file can name it."
        )
