"""Open a media file, and keep a failure to read it apart from damage in it."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.container import InputContainer

from shotbook import ShotbookError
from shotbook.pipeline.places import Place, cause_of

MAX_CHUNKS = 100_000
MXF_PARTITION = bytes.fromhex("060e2b34020501010d01020101")


class VideoError(ShotbookError):
    """A file that is not video, or is damaged."""


class Unreadable(VideoError):
    """The disk or the network failed, which says nothing about the file."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """For callers that no row of `videos` speaks for: what is wrong with a file stops the command, under its name."""
    try:
        yield
    except VideoError as error:
        raise ShotbookError(f"{file}: {error}") from error


@contextmanager
def reading(file: Place) -> Iterator[BinaryIO]:
    try:
        with file.open() as opened:
            yield opened
    except OSError as error:
        raise Unreadable(f"cannot be read: {cause_of(error)}") from error


class _Reader:
    """FFmpeg takes a read that fails for the end of the file, or for damage. So the failure is kept here."""

    def __init__(self, opened: BinaryIO) -> None:
        self.opened, self.size_bytes, self.position = opened, opened.seek(0, io.SEEK_END), 0
        self.failure: OSError | None = None

    def read(self, count: int) -> bytes:
        if self.failure or not 0 <= self.position < self.size_bytes:
            return b""
        try:
            self.opened.seek(self.position)
            content = self.opened.read(count)
        except OSError as error:
            self.failure, content = error, b""
        self.position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size_bytes)[whence]
        return self.position

    def tell(self) -> int:
        return self.position


@contextmanager
def open_media(file: Place) -> Iterator[InputContainer]:
    """With no protocol allowed, a playlist that is named like a video can open no other file and no connection."""
    with reading(file) as opened:
        reader = _Reader(opened)
        try:
            with av.open(reader, "r", options={"protocol_whitelist": "none"}) as container:
                yield container
        except av.FFmpegError as error:
            raise VideoError(f"not readable as video: {error.strerror}") from error
        finally:
            if reader.failure:
                raise reader.failure


def is_cut_short(file: Place) -> bool | None:
    """Whether the file is smaller than its own structure says. None for a kind that does not say."""
    with reading(file) as opened:
        reader = _Reader(opened)
        start = reader.read(600)
        if start[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free") or start.startswith(b"RIFF"):
            return _chunk_overruns(reader, riff=start.startswith(b"RIFF"))
        if start.startswith(b"\x1a\x45\xdf\xa3") and (segment := start.find(b"\x18\x53\x80\x67", 0, 200)) > 0:
            width = 9 - start[segment + 4].bit_length()  # Matroska's sizes give their width in leading zeros.
            unknown = 2 ** (7 * width) - 1
            size_bytes = int.from_bytes(start[segment + 4 :][:width]) & unknown
            return None if size_bytes == unknown else segment + 4 + width + size_bytes > reader.size_bytes
        if start.startswith(MXF_PARTITION) and len(start) > 64:
            fields = 17 + (start[16] - 128 if start[16] > 127 else 0)  # After the key and a length of any width.
            footer_byte = int.from_bytes(start[fields + 24 :][:8])
            return footer_byte >= reader.size_bytes if footer_byte else None
        for sync, packet_bytes in ((0, 188), (4, 192)):  # MPEG-TS and M2TS.
            if start[sync::packet_bytes][:3] == b"GGG":
                return reader.size_bytes % packet_bytes > 0
    return None


def _chunk_overruns(reader: _Reader, riff: bool) -> bool:
    start = 0
    for _ in range(MAX_CHUNKS):
        reader.seek(start)
        if len(header := reader.read(16)) < 16:
            break
        if riff:
            kind, size_bytes = header[:4], 8 + int.from_bytes(header[4:8], "little")
        else:
            size_bytes, kind, long_size_bytes = struct.unpack(">I4sQ", header)
            size_bytes = long_size_bytes if size_bytes == 1 else size_bytes
        if size_bytes < 8:
            break
        if (start := start + size_bytes) > reader.size_bytes:
            return kind in (b"RIFF", b"mdat", b"moov", b"moof")  # Some cameras add a trailer that is no chunk.
    return False
