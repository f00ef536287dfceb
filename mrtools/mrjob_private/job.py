"""What we need of an MRJob beyond its documented interface."""

from __future__ import annotations

import logging
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import mrjob.job
from mrjob import conf, options, protocol
from mrjob.job import MRJob

#: The base of the built-in protocols that write key, tab, value.
KeyedProtocol = protocol._KeyCachingProtocol
HOOK_NAMES: tuple[str, ...] = mrjob.job._JOB_STEP_FUNC_PARAMS

_LOCAL_OPTIONS = {
    *("cleanup", "cleanup_on_failure", "cmdenv", "jobconf", "libjars", "local_tmp_dir"),
    *("num_cores", "py_files", "python_bin", "setup", "task_python_bin"),
    *("upload_archives", "upload_dirs", "upload_files"),
}


def task_arguments(job: MRJob) -> list[str | dict[str, Any]]:
    """Return the arguments that reach tasks. A file argument is a dict with its path."""
    if not (job._cl_args and (job._passthru_arg_dests or job._file_arg_dests)):
        return []
    return list(job._non_option_kwargs()["extra_args"])


def file_defaults(job: MRJob) -> dict[str, str]:
    """Return the flag and path of each file option that is left at its default."""
    return {
        action.option_strings[0]: action.default
        for action in job.arg_parser._actions
        if action.dest in job._file_arg_dests and action.option_strings
        if isinstance(action.default, str) and getattr(job.options, action.dest) == action.default
    }


def local_options(job: MRJob, sections: Sequence[str]) -> dict[str, Any]:
    """Return the job's settings over those of the first of *sections* that mrjob.conf has."""
    typed = {**job._kwargs_from_switches(_LOCAL_OPTIONS), **job._job_kwargs()}
    log = logging.getLogger("mrjob.conf")
    was_disabled, log.disabled = log.disabled, True  # it complains when there is no file
    try:
        loaded = (conf.load_opts_from_mrjob_confs(s, job.options.conf_paths) for s in sections)
        saved: Any = next((found for found in loaded if any(values for _, values in found)), [])
    finally:
        log.disabled = was_disabled
    combiners = {**options._combiners(_LOCAL_OPTIONS), "cmdenv": conf.combine_local_envs}
    return dict(conf.combine_opts(combiners, *(values for _, values in saved), typed))


def takes_option(parser: ArgumentParser, flag: str) -> bool:
    """Return whether *flag* is defined already."""
    return flag in parser._option_string_actions


def amend_option(parser: ArgumentParser, flag: str, **attributes: object) -> None:
    """Change one of mrjob's options."""
    vars(parser._option_string_actions[flag]).update(attributes)


@contextmanager
def help_amended(amend: Callable[[ArgumentParser], None]) -> Iterator[None]:
    """Meanwhile, change the copy of mrjob's options that it makes for --help."""
    add = options._add_job_args

    def add_and_amend(parser: ArgumentParser, **settings: Any) -> None:
        add(parser, **settings)
        amend(parser)

    options._add_job_args = add_and_amend
    try:
        yield
    finally:
        options._add_job_args = add


def switches() -> set[str]:
    """Return mrjob's flags that take no value."""
    actions = MRJob([]).arg_parser._actions
    return {flag for action in actions if action.nargs == 0 for flag in action.option_strings}


def _by_copying(add: Callable[..., None]) -> Callable[..., None]:
    """Return a function that adds the same options as *add*, but declares them only once."""

    @cache
    def templates(**settings: bool) -> list[tuple[Any, dict[str, Any], list[str]]]:
        add(parser := ArgumentParser(add_help=False), **settings)
        return [
            (type(each), vars(each), [n for n in ("default", "const") if getattr(each, n) == []])
            for each in parser._actions
        ]

    def add_copies(parser: Any, **settings: bool) -> None:
        group, by_flag, actions = parser._optionals, parser._option_string_actions, []
        for kind, attributes, lists in templates(**settings):
            action = object.__new__(kind)
            action.__dict__ = own = attributes.copy()
            own["container"] = group
            for name in lists:
                own[name] = []
            for flag in own["option_strings"]:
                by_flag[flag] = action
            actions.append(action)
        parser._actions += actions
        group._group_actions += actions

    return add_copies


# Every task builds a job, and declaring its 150 options anew was most of that cost.
for _name in ("_add_basic_args", "_add_job_args", "_add_runner_args", "_add_step_args"):
    setattr(mrjob.job, _name, _by_copying(getattr(options, _name)))
