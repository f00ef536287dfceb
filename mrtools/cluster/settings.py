"""What mrjob's options say about shipping a job, beyond what is in its plan."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    #: Names this run. It is unique, and safe in a path, a URI or a shell.
    key: str
    inputs: list[str]
    step_output_dir: str | None
    python: list[str]
    shell: list[str]
    streaming_jar: str | None
    libjars: list[str]
    extra_args: list[str]
    input_format: str | None
    output_format: str | None
    check_inputs: bool
    read_logs: bool
