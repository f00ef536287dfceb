"""Hadoop Streaming commands as EMR steps."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mrtools.cluster.command import Leg, job_tag, streaming_args
from mrtools.cluster.paths import is_plain, is_remote
from mrtools.cluster.settings import Settings
from mrtools.cluster.shipment import Shipment

MAX_ACTIVE_STEPS = 256

_RUNNER = "command-runner.jar"
_MAX_CHARACTERS = 10_240
_RUN_SCRIPT = 'script=$(hadoop fs -cat "$0") && bash /dev/fd/3 3<<<"$script"'
_KILL_BY_TAG = (
    "yarn application -list -appTags \"$0\" | grep -o '^ *application_[0-9_]*'"
    " | xargs -r yarn application -kill"
)


@dataclass(frozen=True)
class StepMaker:
    settings: Settings
    shipment: Shipment
    on_failure: str
    #: Each step's log is needed at once.
    saves_logs: bool

    def step(self, leg: Leg) -> tuple[dict[str, Any], str | None]:
        """Return the step, and the script that must be at script_uri() if it runs one."""
        command, script = self._command(leg), None
        if self.saves_logs or self._jars() or not _fits_in_a_step(command):
            script = _script(command, self._jars(), own_log(leg))
            command = ["bash", "-c", _RUN_SCRIPT, self.script_uri(leg)]
        return _step(step_name(self.settings.key, leg), command, self.on_failure), script

    def script_uri(self, leg: Leg) -> str:
        return f"{self.shipment.uri}/step-{leg.turn + 1}.sh"

    def local_jars(self) -> dict[str, Path]:
        """Return the jars on this machine, by the URI that steps fetch them from."""
        return {self._jar_uri(jar): Path(jar) for jar in self._jar_names() if not is_remote(jar)}

    def _command(self, leg: Leg) -> list[str]:
        on_primary = self._jar_names()
        libjars = [on_primary.get(jar, jar) for jar in self.settings.libjars]
        # If the step before failed and the cluster carried on, its output must not be read.
        guard = (
            (f"{leg.after}/_SUCCESS#mrtools-ready",) if leg.after and is_plain(leg.after) else ()
        )
        args = streaming_args(leg, replace(self.settings, libjars=libjars), self.shipment, guard)
        jar = self.settings.streaming_jar
        if jar is None:
            return ["hadoop-streaming", *args]
        return ["hadoop", "jar", on_primary.get(jar, jar.removeprefix("file://")), *args]

    def _jar_names(self) -> dict[str, str]:
        """Return a name for each jar that the primary node must fetch. It has the file: ones."""
        jars = [*self.settings.libjars, self.settings.streaming_jar]
        fetched = [jar for jar in jars if jar and not jar.startswith("file://")]
        return {jar: f"jar-{number}.jar" for number, jar in enumerate(fetched)}

    def _jar_uri(self, jar: str) -> str:
        return jar if is_remote(jar) else f"{self.shipment.uri}/{self._jar_names()[jar]}"

    def _jars(self) -> dict[str, str]:
        return {name: self._jar_uri(jar) for jar, name in self._jar_names().items()}


def step_name(key: str, leg: Leg) -> str:
    return f"{key}: {leg.title}"


def own_log(leg: Leg) -> str:
    """Return where a step that runs a script saves its log."""
    return f"{leg.reports}.log"


def kill_step(key: str) -> dict[str, Any]:
    """Return a step that kills a job's YARN applications, which outlive a cancelled step."""
    command = ["bash", "-c", _KILL_BY_TAG, job_tag(key)]
    return _step(f"{key}: Kill the cancelled step's application", command, "CONTINUE")


def _step(name: str, command: list[str], on_failure: str) -> dict[str, Any]:
    jar_step = {"Jar": _RUNNER, "Args": command}
    return {"Name": name, "ActionOnFailure": on_failure, "HadoopJarStep": jar_step}


def _fits_in_a_step(command: list[str]) -> bool:
    """Return whether the command is short enough, and plain enough to pass through any locale."""
    text = " ".join([_RUNNER, *command])
    return len(text) <= _MAX_CHARACTERS and text.isascii() and text.isprintable()


def _script(command: list[str], downloads: dict[str, str], log_uri: str) -> str:
    """Return a script that runs the command and saves its log at once; EMR can take 5 minutes."""
    lines = [
        "set -e -o pipefail",
        "export LC_ALL=C.UTF-8 HADOOP_ROOT_LOGGER=INFO,console",
        'folder=$(mktemp -d) && cd "$folder"',
        f"log_uri={shlex.quote(log_uri)}",
        """trap 'hadoop fs -put - "$log_uri" <log || true; rm -rf "$folder"' EXIT""",
        *(shlex.join(["hadoop", "fs", "-get", uri, name]) for name, uri in downloads.items()),
        f"{shlex.join(command)} 2>&1 | tee log >&2",
    ]
    return "\n".join(lines) + "\n"
