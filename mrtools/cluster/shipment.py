"""The files that Hadoop puts in front of each task.

They travel under plain names of our own, since Hadoop mangles spaces, commas and `#` in -files.
The task script links each one back to its real name.
"""

import os
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from mrtools.cluster import names
from mrtools.cluster.archive import cached_archive, needs_nesting, write_archive
from mrtools.cluster.code import code_of
from mrtools.cluster.failure import ClusterError
from mrtools.cluster.paths import is_plain, is_remote
from mrtools.cluster.requirements import Target, install
from mrtools.cluster.task_script import task_script
from mrtools.plan.portable import portable
from mrtools.plan.steps import Plan, Shipped, Step

#: Copies a file or directory from the cluster's storage to a local path.
Download = Callable[[str, Path], None]

_ARCHIVE_SUFFIX = re.compile(r"\.(jar|zip|tar|tgz|tar\.gz)$", re.IGNORECASE)
_CODE_FILE = f"{names.CODE}.tar.gz"
_OLDEST_PICKLE_PROTOCOL = 4


@dataclass(frozen=True)
class _Item:
    shipped: Shipped
    alias: str

    @property
    def file_name(self) -> str:
        if self.shipped.kind != "archive":
            return self.alias + (".tar.gz" if self.shipped.kind == "dir" else "")
        suffix = _ARCHIVE_SUFFIX.search(self.shipped.path)
        if not suffix:
            raise ClusterError(
                f"Hadoop cannot unpack {self.shipped.path}. Repack it as .zip, .tar or .tar.gz."
            )
        return self.alias + suffix[0].lower()

    @property
    def stays_put(self) -> bool:
        """Whether Hadoop can take it from where it is."""
        path = self.shipped.path
        return is_remote(path) and is_plain(path) and self.shipped.kind != "dir"


class Shipment:
    """Files gathered in *folder*, which Hadoop will find at *uri*."""

    def __init__(self, plan: Plan, python: list[str], folder: Path, uri: str) -> None:
        assert plan.source
        self._plan, self._source, self._python = plan, plan.source, python
        self.folder, self.uri = folder, uri
        self.code = code_of(plan.source)
        self._requirements_python: str | None = None
        self._nested: list[str] = []
        own = [item for item in plan.files if not self._is_script(item)]
        self._files = [_Item(item, f"mrtools-file-{n}") for n, item in enumerate(own)]
        self._py_files = [
            _Item(Shipped("file", path, ""), f"mrtools-python-{n}")
            for n, path in enumerate(plan.py_files)
        ]

    def pack(self, requirements: str | None, target: Target, download: Download) -> None:
        """Fill the folder with all that does not depend on the step."""
        self._source = portable(self._source, None if target.is_guess else target.version)
        self.folder.mkdir(parents=True)
        scratch = self.folder.with_name("gathered")
        scratch.mkdir()
        for item in self._files + self._py_files:
            if not item.stays_put:
                self._gather(item, scratch, download)
        members = {f"lib/{name}": file for name, file in self.code.files.items()}
        if requirements:
            install(requirements, target, scratch / "site")
            members.update({f"site/{name}": file for name, file in _tree(scratch / "site").items()})
            self._requirements_python = target.python
        self._note_nesting(names.CODE, members)
        (self.folder / _CODE_FILE).symlink_to(cached_archive(members))
        (self.folder / names.TASK_SCRIPT).write_bytes(os.fsencode(self._script()))

    def write_orders(self, step: Step, turn: int, origins: dict[str, tuple[str, int]]) -> Path:
        """Write what the tasks of the *turn*-th step to run need to know."""
        orders = names.Orders(
            source=replace(self._source, path=self._script_on_node()),
            step=step,
            title=self._plan.title(step),
            origins=origins,
            cmdenv=frozenset(self._plan.cmdenv),
            requirements_python=self._requirements_python,
        )
        path = self.folder / _orders_file(turn)
        path.write_bytes(pickle.dumps(orders, _OLDEST_PICKLE_PROTOCOL))
        return path

    def files(self, turn: int) -> list[str]:
        """Return the value of -files."""
        plain = [item for item in self._files + self._py_files if item.shipped.kind == "file"]
        return [
            f"{self.uri}/{names.TASK_SCRIPT}",
            f"{self.uri}/{_orders_file(turn)}#{names.ORDERS}",
            *map(self._address, plain),
        ]

    def archives(self) -> list[str]:
        """Return the value of -archives."""
        packed = [item for item in self._files if item.shipped.kind != "file"]
        return [f"{self.uri}/{_CODE_FILE}#{names.CODE}", *map(self._address, packed)]

    def _address(self, item: _Item) -> str:
        uri = item.shipped.path if item.stays_put else f"{self.uri}/{item.file_name}"
        return f"{uri}#{item.alias}"

    def _gather(self, item: _Item, scratch: Path, download: Download) -> None:
        path, is_dir = Path(item.shipped.path), item.shipped.kind == "dir"
        if is_remote(item.shipped.path):
            path = scratch / item.alias
            download(item.shipped.path, path)
        if not (path.is_dir() if is_dir else path.is_file()):
            wanted, other = ("directory", "FILES") if is_dir else ("file", "DIRS")
            raise ClusterError(
                f"Cannot ship {item.shipped.path}: there is no such {wanted}. "
                f"Check the path, and whether it belongs in {other}."
            )
        if is_dir:
            members = _tree(path)
            self._note_nesting(item.alias, members)
            write_archive(members, self.folder / item.file_name)
        else:
            (self.folder / item.file_name).symlink_to(path)

    def _note_nesting(self, alias: str, members: dict[str, Path]) -> None:
        if needs_nesting(members):
            self._nested.append(alias)

    def _script(self) -> str:
        links = {item.shipped.name: item.alias for item in self._files}
        in_bundle = f"{names.LIBRARY}/{self.code.script}"
        links.update({item.name: in_bundle for item in self._plan.files if self._is_script(item)})
        search_path = [names.LIBRARY, *(item.alias for item in self._py_files), names.REQUIREMENTS]
        return task_script(self._plan, self._python, links, search_path, self._nested)

    def _is_script(self, item: Shipped) -> bool:
        return item.path == self._source.path

    def _script_on_node(self) -> str | None:
        if self.code.script is None:
            return None
        links = [item.name for item in self._plan.files if self._is_script(item)]
        # As under mrjob, a lone script finds its FILES beside __file__.
        alone = links and "/" not in self.code.script
        return links[0] if alone else f"{names.LIBRARY}/{self.code.script}"


def _orders_file(turn: int) -> str:
    return f"mrtools-step-{turn + 1}.pickle"


def _tree(folder: Path) -> dict[str, Path]:
    found = (
        Path(parent, name)
        for parent, folders, files in os.walk(folder, followlinks=True)
        for name in folders + files
    )
    return {path.relative_to(folder).as_posix(): path for path in found if path.exists()}
