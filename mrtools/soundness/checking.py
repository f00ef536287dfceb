"""A whole check of one job, from its instance to the report."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from mrtools.plan.job import plan_job  # isort: skip
from mrjob.job import MRJob

from mrtools.errors import InputError, MrtoolsError
from mrtools.plan.steps import Plan
from mrtools.records.inputs import STDIN, find_inputs
from mrtools.signals import terminating_cleanly
from mrtools.soundness.coverage import limits, tried
from mrtools.soundness.inquiry import Inquiry
from mrtools.soundness.investigation import investigate
from mrtools.soundness.lab import Lab
from mrtools.soundness.reading import faults_in_code, hook_of
from mrtools.soundness.report import Finding, Report
from mrtools.soundness.sample import take_sample
from mrtools.soundness.workspace import ReusedWorkspace


def check_job(job: MRJob, seed: int, command: Callable[[Finding], str]) -> Report:
    """Check a job on the inputs of its command line. *command* says how to see a finding again."""
    report = Report(type(job).__name__, seed, faults_in_code(job))
    try:
        warnings: list[str] = []
        plan = plan_job(job, warnings.append)
        report = _with_warnings(report, job, warnings)
        with terminating_cleanly():
            report = _with_runs(report, plan)
    except InputError:
        raise
    except MrtoolsError as error:
        if report.ok:
            raise
        note = f"Nothing more was checked. {error}"
        report = replace(report, notes=[*report.notes, note])
    return replace(report, findings=[replace(f, reproduce=command(f)) for f in report.findings])


def _with_warnings(report: Report, job: MRJob, warnings: list[str]) -> Report:
    findings, notes = list(report.findings), []
    for warning in warnings:
        sentence = warning[0].upper() + warning[1:] if warning.startswith("step") else warning
        idle = re.match(r"step (\d+) has no reducer, so its combiner", warning)
        if not idle:
            notes.append(sentence)
        elif not any("reducer" in finding.detail for finding in report.findings):
            step = int(idle[1])
            place = hook_of(job, step - 1, "combiner")
            findings.append(Finding("idle-combiner", step, *place, sentence))
    return replace(report, findings=findings, notes=notes)


def _with_runs(report: Report, plan: Plan) -> Report:
    assert plan.job
    files = find_inputs(plan.job.options.args or [STDIN])
    workspace = ReusedWorkspace(plan.job.options.local_tmp_dir)
    try:
        with closing(Lab(plan, workspace, report.seed)) as lab:
            samples = take_sample(plan, workspace, files, report.seed)
            if not samples[0].records:
                raise InputError("The input is empty. Give the job some typical records to check.")
            workspace.prepare(plan)
            inquiry = Inquiry(lab, samples)
            investigate(inquiry, report.seed)
    finally:
        workspace.remove()
    return replace(
        report,
        findings=[*report.findings, *inquiry.findings],
        records=len(inquiry.sample.records),
        sampled=not inquiry.sample.whole,
        tried=tried(inquiry.tried),
        notes=[
            *report.notes,
            *inquiry.notes,
            *limits(inquiry),
        ],
    )
