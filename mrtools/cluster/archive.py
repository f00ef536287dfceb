"""Archives named after their contents, so that each is built once."""

import hashlib
import os
import tarfile
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

NESTED = "nested.tar.gz"

_KEPT_SECONDS = 30 * 24 * 3600


def cached_archive(members: Mapping[str, Path]) -> Path:
    """Return a .tar.gz of these files under these names, from the user's cache if it is there."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mrtools" / "bundles"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    archive = cache / f"{_digest(members)}.tar.gz"
    if not archive.exists():
        _evict_unused(cache)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            write_archive(members, Path(scratch, "partial"))
            os.replace(Path(scratch, "partial"), archive)
    archive.touch()
    return archive


def needs_nesting(members: Mapping[str, Path]) -> bool:
    """Return whether YARN may choke on the names, as it does in a daemon with no locale."""
    return not "".join(members).isascii()


def write_archive(members: Mapping[str, Path], path: Path) -> None:
    """Write a .tar.gz of the members, or if they need nesting, of one that tasks unpack."""
    with tempfile.TemporaryDirectory() as scratch:
        if needs_nesting(members):
            _write(members, Path(scratch, NESTED))
            members = {NESTED: Path(scratch, NESTED)}
        _write(members, path)


def _write(members: Mapping[str, Path], path: Path) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as archive:
        for name, file in sorted(members.items()):
            archive.add(file, name, recursive=False, filter=_anonymous)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mtime = int(member.mtime)
    return member


def _digest(members: Mapping[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, file in sorted(members.items()):
        content = file.read_bytes() if file.is_file() else b""
        digest.update(repr((name, file.stat().st_mode, len(content))).encode() + content)
    return digest.hexdigest()[:20]


def _evict_unused(cache: Path) -> None:
    for archive in cache.glob("*.tar.gz"):
        if archive.stat().st_mtime < time.time() - _KEPT_SECONDS:
            archive.unlink(missing_ok=True)
