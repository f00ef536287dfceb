"""Compressed files. As on Hadoop, the suffix alone picks the codec."""

from __future__ import annotations

import bz2
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any

from mrtools.errors import InputError

#: Small enough that a block and the objects made from it stay in the CPU's cache.
BLOCK_SIZE = 1 << 16
_GZIP = 16 + zlib.MAX_WBITS

_UNPACKERS: dict[str, Callable[[], Any]] = {
    ".gz": partial(zlib.decompressobj, _GZIP),
    ".deflate": zlib.decompressobj,
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}
PACKERS: dict[str, Callable[[], Any]] = {
    ".gz": partial(zlib.compressobj, wbits=_GZIP),
    ".deflate": zlib.compressobj,
    ".bz2": bz2.BZ2Compressor,
}


def compression_suffix(path: str) -> str:
    """Return the suffix that marks *path* as compressed, or an empty string."""
    suffix = path[path.rfind(".") :].lower()
    return suffix if suffix in _UNPACKERS else ""


def stream_chunks(stream: IO[bytes], size: int = BLOCK_SIZE) -> Iterator[bytes]:
    """Return the rest of *stream* in pieces."""
    return iter(partial(stream.read, size), b"")


def file_chunks(path: str) -> Iterator[bytes]:
    """Yield the content of a file in pieces, unpacked if its name says so."""
    suffix = compression_suffix(path)
    try:
        with open(path, "rb") as file:
            chunks = stream_chunks(file)
            yield from _unpack(chunks, _UNPACKERS[suffix]) if suffix else chunks
    except EOFError:
        raise InputError(
            f"{path}: the {suffix} data is truncated. Copy or download the file again."
        ) from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror}.") from None
        raise InputError(
            f"{path}: damaged, or not {suffix} data ({error}). "
            f"Restore the file, or drop the {suffix} from its name if it is plain text."
        ) from None


def _unpack(chunks: Iterable[bytes], new_unpacker: Callable[[], Any]) -> Iterator[bytes]:
    # bz2.open and lzma.open would pass over a damaged later member in silence.
    unpacker = new_unpacker()
    for data in chunks:
        while True:
            if unpacker.eof:
                data = data.lstrip(b"\0")
                if not data:
                    break
                unpacker = new_unpacker()
            unpacked = unpacker.decompress(data, BLOCK_SIZE)
            yield unpacked
            data = (
                unpacker.unused_data if unpacker.eof else getattr(unpacker, "unconsumed_tail", b"")
            )
            if not data and len(unpacked) < BLOCK_SIZE:
                break
    if not unpacker.eof:
        raise EOFError
