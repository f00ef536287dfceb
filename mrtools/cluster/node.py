"""What the task script starts on a node. It needs only the standard library and mrjob."""

from __future__ import annotations

import os
import pickle
import sys
from dataclasses import replace
from typing import Literal

from mrtools.cluster import names
from mrtools.cluster.node_input import Container, prepare_input
from mrtools.errors import TaskError
from mrtools.plan.properties import variable_name
from mrtools.plan.recompiling import python_version
from mrtools.task.failures import task_error
from mrtools.task.node import run_task


def main(shipped: str, scratch: str, role: Literal["mapper", "reducer"]) -> None:
    """Run a task. If it fails, explain why in the file that the task script will pass on."""
    with open(os.path.join(shipped, names.ORDERS), "rb") as file:
        orders: names.Orders = pickle.load(file)
    try:
        _run(orders, Container(shipped, scratch), role)
    except Exception as error:
        with open(os.path.join(scratch, "report"), "wb") as report:
            report.write(_explain(error, orders).encode(errors="backslashreplace"))
        sys.exit(1)


def _run(orders: names.Orders, container: Container, role: Literal["mapper", "reducer"]) -> None:
    source = orders.source
    if source.path:
        library = __file__.removesuffix("/mrtools/cluster/node.py")
        path = os.path.abspath(source.path.replace(names.LIBRARY, library, 1))
        source = replace(source, path=path)
    _restore_properties(orders)
    raw_input = prepare_input(orders, container) if role == "mapper" else None
    run_task(source, orders.step.number, role, raw_input)


def _restore_properties(orders: names.Orders) -> None:
    """Set the job's properties anew, since Hadoop drops the empty and cuts the long."""
    properties = orders.step.properties
    environment = properties.environment()
    for name, value in properties.items():
        variable = variable_name(name)
        if variable not in orders.cmdenv and "${" not in value:  # references are Hadoop's to fill
            os.environ[variable] = environment[variable]


def _explain(error: Exception, orders: names.Orders) -> str:
    explained = error if isinstance(error, TaskError) else task_error("", error, "")
    text = str(explained)
    # A container's directories are long, and gone by the time anyone reads this.
    for folder in [*sys.path, os.getcwd()]:
        if names.CODE in folder or folder == os.getcwd():
            text = text.replace(f'File "{folder}/', 'File "')
    if isinstance(explained.original, ImportError):
        text += "\n" + _import_remedy(explained.original, orders)
    elif isinstance(explained.original, SyntaxError):
        text += (
            f"\nThe nodes run Python {python_version()}. If this needs a newer one, rewrite it, or "
            "install that on the nodes and name it with --python-bin."
        )
    return text


def _import_remedy(error: ImportError, orders: names.Orders) -> str:
    python = python_version()
    if orders.requirements_python not in (None, python):
        return (
            f"The requirements were installed for Python {orders.requirements_python}, but the "
            f"nodes run {python}. Name theirs by its version: --python-bin python{python}"
        )
    missing = (error.name or "a module").partition(".")[0]
    return (
        f"The nodes' Python {python} lacks {missing}, or has another version of it. List its "
        "package in a requirements file and pass --requirements FILE. If it is your own and is "
        "imported by a computed name, ship it with --py-files."
    )
