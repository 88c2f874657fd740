"""Where users' bytes come from: files, folders, archives, uploads and standard input. Nothing is copied to disk."""

import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from hf_icd.runtime.core.errors import IcdError, escaped

HEAD_BYTES = 65_536
ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_PLAUSIBLE_BYTES = 100_000_000  # Any archive may unpack to this much,
_PLAUSIBLE_RATIO = 100  # and to more if it grows no more than this. Notes grow 3 to 10 times.
_PLAUSIBLE_SHARING = 10  # With a row for each code, a table that stores a note once grows this much more.
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, lzma.LZMAError)


@dataclass(frozen=True, slots=True)
class Source:
    """A named stream of bytes. `size` is None where it is unknown, and `once` marks a pipe."""

    name: str
    opener: Callable[[], AbstractContextManager[Any]]
    size: int | None = None
    once: bool = False
    on_disk: bool = False

    @classmethod
    def from_path(cls, path: str | os.PathLike) -> "Source":
        name = os.fspath(path)
        size = Path(name).stat().st_size if Path(name).is_file() else None
        return cls(name, partial(open, name, "rb"), size, once=size is None, on_disk=size is not None)

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> "Source":
        return cls(name, partial(io.BytesIO, content), len(content))

    @classmethod
    def from_stdin(cls) -> "Source":
        return cls("standard input", lambda: nullcontext(sys.stdin.buffer), once=True)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except _DAMAGE:
            raise FileFault(self.name, "The archive is damaged: copy it again, or unpack it.") from None
        except OSError as error:
            raise FileFault(
                self.name, f"It can't be read ({error.strerror or type(error).__name__}): check the file."
            ) from None

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Open a format that is read from its end. Only a plain file can seek cheaply."""
        with self.open() as stream:
            is_file = isinstance(stream, io.BufferedReader) and stream.seekable()
            yield stream if is_file else io.BytesIO(stream.read())

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def peek(self) -> tuple[bytes, "Source"]:
        """Give the first bytes, and a source that still starts with them."""
        if not self.once:
            with self.open() as stream:
                return stream.read(HEAD_BYTES), self
        context = self.open()
        rest = context.__enter__()
        head = rest.read(HEAD_BYTES)
        start = io.BytesIO(head)

        @contextmanager
        def rewound() -> Iterator[IO[bytes]]:
            try:
                yield _stream(lambda size: start.read(size) or rest.read(size))
            finally:
                context.__exit__(None, None, None)

        return head, Source(self.name, rewound, once=True)


class FileFault(IcdError):
    """A fault of a whole file."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(place, cause)
        self.place, self.cause = place, cause

    def __str__(self) -> str:
        return escaped(f"{self.place}: {self.cause}")


def folder_files(folder: Path) -> list[str]:
    """List the files at any depth by relative name, without hidden ones."""

    def refuse(error: OSError) -> None:
        raise FileFault(error.filename, f"It can't be read ({error.strerror}): check the folder.")

    names = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}  # A link back to one of these would never end.
        folders[:] = [name for name in folders if _is_visible(name) and (here / name).resolve() not in above]
        names += [(here.relative_to(folder) / name).as_posix() for name in files if _is_visible(name)]
    return sorted(names)


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """Open an archive that is neither encrypted nor a bomb. `zipfile` reads no more than a member's declared size."""
    with source.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise FileFault(source.name, "The archive is encrypted: unpack it first.")
        if any(member.header_offset < 0 for member in members):
            raise zipfile.BadZipFile
        check_growth(source.name, stream.seek(0, os.SEEK_END), sum(member.file_size for member in members))
        yield archive


def zip_root(path: Path) -> zipfile.Path:
    """Give an archive that has passed those checks, as a folder."""
    with open_zip(Source.from_path(path)):
        return zipfile.Path(path)


@contextmanager
def open_members(path: Path) -> Iterator[dict[str, Source]]:
    """Give the files of a folder or a zip archive by relative name, and anything else under the name ""."""
    if path.is_dir():
        yield {name: Source.from_path(path / name) for name in folder_files(path)}
    elif path.suffix.lower() == ".zip" or (path.suffix.lower() not in (".xlsx", ".xlsm") and _is_zip(path)):
        source = Source.from_path(path)
        with open_zip(source) as archive:
            yield {name: zip_member(source, archive, name) for name in zip_files(archive)}
    else:
        yield {"": Source.from_path(path)}


def zip_files(archive: zipfile.ZipFile) -> list[str]:
    names = (member.filename for member in archive.infolist() if not member.is_dir())
    return sorted(name for name in names if all(map(_is_visible, PurePath(name).parts)))


def zip_member(source: Source, archive: zipfile.ZipFile, name: str) -> Source:
    return Source(f"{source.name}/{name}", partial(archive.open, name), archive.getinfo(name).file_size)


def gunzipped(source: Source) -> Source:
    """Unpack while reading. A gzip file's declared size can't be trusted, so the growth is checked as it happens."""

    @contextmanager
    def opener() -> Iterator[IO[bytes]]:
        packed = 0

        def read_packed(size: int) -> bytes:
            nonlocal packed
            content = stream.read(size)
            packed += len(content)
            return content

        def read(size: int) -> bytes:
            check_growth(source.name, packed, archive.tell())
            return archive.read(size)

        with source.open() as stream, gzip.GzipFile(fileobj=_stream(read_packed)) as archive:
            yield _stream(read)

    if source.size and not source.once:
        with source.open() as stream:
            stream.seek(max(source.size - 4, 0))
            declared = int.from_bytes(stream.read(4), "little")
        if declared <= 1032 * source.size:  # Deflate can't grow more: a larger figure is the end of a cut file.
            check_growth(source.name, source.size, declared)
    return Source(source.name[:-3] if source.suffix == ".gz" else source.name, opener, once=source.once)


def unpacked(source: Source) -> Source:
    """Give a file as it is or, if it is gzipped, its content."""
    head, source = source.peek()
    return gunzipped(source) if head.startswith(GZIP) else source


def check_growth(name: str, packed: int, size: int, shares_values: bool = False) -> None:
    """`shares_values` is for a size that counts a stored value each time that a cell refers to it."""
    if size > max(_PLAUSIBLE_BYTES, _PLAUSIBLE_RATIO * packed * (_PLAUSIBLE_SHARING if shares_values else 1)):
        growth = f"It unpacks from {packed:,} to {size:,} bytes or more, which is not plausible for notes"
        raise FileFault(name, f"{growth}: if you trust it, give its content unpacked.")


def _is_zip(path: Path) -> bool:
    return path.is_file() and Source.from_path(path).peek()[0].startswith(ZIP)


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX")) and name.lower() not in ("thumbs.db", "desktop.ini")


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def _stream(read: Callable[[int], bytes]) -> IO[bytes]:
    return io.BufferedReader(_Reader(read), HEAD_BYTES)
