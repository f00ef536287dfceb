"""Running whatever plays a role: the job's own methods, a command or a built-in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from mrtools.plan.layout import Layout
from mrtools.plan.steps import RoleName
from mrtools.task.context import TaskContext
from mrtools.task.tables import Table

if TYPE_CHECKING:
    from mrtools.task.script import Script

Deliver = Callable[[bytes], object]


def new_script(context: TaskContext, role: RoleName) -> Script:
    from mrtools.task.script import Script  # streaming jobs never load mrjob

    return Script(context, role)


def piped(context: TaskContext, name: RoleName, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Return *blocks* after the role's command, built-in or pre-filter, if it has one."""
    role = context.step.role(name)
    if role and role.builtin:
        return iter(role.builtin(blocks))
    if role and (role.command or role.pre_filter):
        from mrtools.task.commands import Command

        argv = role.command or ("sh", "-c", str(role.pre_filter))
        return Command(context, name, argv, is_filter=not role.command).pipe(blocks)
    return blocks


def run_role(
    context: TaskContext,
    name: RoleName,
    blocks: Iterator[bytes],
    deliver: Deliver,
    script: Script | None = None,
) -> None:
    """Run a role from lines to lines. One that the step lacks passes them through."""
    role, blocks = context.step.role(name), piped(context, name, blocks)
    if role and role.is_script:
        (script or new_script(context, name)).run_lines(blocks, deliver)
    else:
        for block in blocks:
            deliver(block)


def run_on_groups(
    context: TaskContext,
    name: RoleName,
    tables: Iterable[Table],
    deliver: Deliver,
    layout: Layout,
    script: Script | None = None,
) -> None:
    """Run a combiner or reducer on sorted tables, which *layout* has cut."""
    role = context.step.role(name)
    assert role
    pieces = (piece for table in tables for piece in table.pieces())
    if role.is_script and layout.is_plain and not role.pre_filter:
        script = script or new_script(context, name)
        if not script.owns_streams:
            script.run_tables(pieces, deliver)
            return
    joiner = layout.builtin_joiner if role.builtin else layout.reduce_joiner
    run_role(context, name, (piece.rejoined(joiner) for piece in pieces), deliver, script)
