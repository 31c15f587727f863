"""A copy of a whole world between two ticks: its hash, and its encoding for the wire and for saves."""

import io
import json
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np
import xxhash

from tickwright_proto.errors import SimulationError, SnapshotError
from tickwright_proto.rules import Rules
from tickwright_simulation.state import compression
from tickwright_simulation.state.tables import MAX_STATE_BYTES, Column, Table

_MAX_HEADER_BYTES = 16 * 2**20
MAX_ENCODED_BYTES = MAX_STATE_BYTES + MAX_STATE_BYTES // 128 + _MAX_HEADER_BYTES
"""Tables that don't compress come out a little larger."""
_MAGIC = b"TWSNAP01"
_PREFIX = struct.Struct("<8sQI")  # magic, checksum of all that follows the prefix, length of the header
_CHUNK_BYTES = 2**20
"""So much is compressed or read at a time, which is all the memory that either needs besides the tables."""
_HEADER_PLACES = {
    "$.rules[0]": "the simulation's name",
    "$.rules[1]": "the simulation's version",
    "$.rules[3]": "the list of mods",
}

_Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_STATE_BYTES)]


@dataclass(frozen=True)
class Snapshot:
    tick: int
    rules: Rules
    settings: Mapping[str, Any]
    tables: Mapping[str, Table]
    files_digest: str | None = None
    """Of the rules' files that their fingerprint leaves out. Version 0.1 didn't record it."""
    bind_files: Sequence[tuple[str, str]] = ()
    """The name and digest of each further file that `bind` had read."""
    table_mods: Mapping[str, str] | None = None
    """For each table that a mod added, that mod. None without mods, and in a world from before this was recorded."""

    def hash(self) -> str:
        return whole_hash(self.tick, self.settings, self.tables.values())


class _TableHeader(msgspec.Struct, array_like=True):
    name: str
    rows: _Count
    columns: list[tuple[str, str, _Count]]

    @property
    def described(self) -> list[Column]:
        return [Column(*column) for column in self.columns]


class _Header(msgspec.Struct):
    tick: Annotated[int, msgspec.Meta(ge=0, le=2**62)]
    rules: Rules
    settings: dict[str, bool | int | float | str]
    tables: list[_TableHeader]
    files_digest: str | None = None
    bind_files: Sequence[tuple[str, str]] = ()
    table_mods: dict[str, str] | msgspec.UnsetType = msgspec.UNSET


class _Joined(io.RawIOBase):
    """Reads pieces as one file."""

    def __init__(self, pieces: Iterable[bytes | bytearray]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def whole_hash(tick: int, settings: Mapping[str, Any], tables: Iterable[Table]) -> str:
    """The hash that people see. It covers everything, unlike a tick's hash."""
    hasher = xxhash.xxh3_64(json.dumps([tick, settings], sort_keys=True).encode())
    for table in tables:
        hasher.update(f"{table.name}\0{table.rows}\0".encode())
        for part in table.parts():
            hasher.update(part.data)
    return hasher.hexdigest()


def encode_snapshot(snapshot: Snapshot) -> bytes:
    file = io.BytesIO()
    write_snapshot(snapshot, file)
    return file.getvalue()


def write_snapshot(snapshot: Snapshot, file: BinaryIO) -> None:
    """Compress a snapshot into an empty file. This releases the GIL for most of its time, so call it on a thread."""
    header, compressor, hasher = _encode_header(snapshot), compression.compressor(), xxhash.xxh3_64()

    def write(data: bytes) -> None:
        hasher.update(data)
        file.write(data)

    file.write(bytes(_PREFIX.size))
    write(header)
    for table in snapshot.tables.values():
        for part in table.parts():
            for start in range(0, len(part), _CHUNK_BYTES):
                write(compressor.compress(part[start : start + _CHUNK_BYTES].data))
    write(compressor.flush())
    file.seek(0)
    file.write(_PREFIX.pack(_MAGIC, hasher.intdigest(), len(header)))


def decode_snapshot(data: bytes | bytearray, max_state_bytes: int = MAX_STATE_BYTES) -> Snapshot:
    """Read a snapshot from anywhere. Raises only SnapshotError, and allocates at most `max_state_bytes`."""
    return read_snapshot(lambda: [data], max_state_bytes)


def read_snapshot(
    pieces: Callable[[], Iterable[bytes | bytearray]], max_state_bytes: int = MAX_STATE_BYTES
) -> Snapshot:
    """Like `decode_snapshot`, without joining the pieces. They are read twice: first for the checksum."""
    file, hasher = io.BufferedReader(_Joined(pieces())), xxhash.xxh3_64()
    prefix = file.read(_PREFIX.size)
    if len(prefix) < _PREFIX.size or not prefix.startswith(_MAGIC):
        raise SnapshotError("The snapshot doesn't start like one that this version can read.")
    _, checksum, header_bytes = _PREFIX.unpack(prefix)
    while chunk := file.read(_CHUNK_BYTES):
        hasher.update(chunk)
    if hasher.intdigest() != checksum or header_bytes > _MAX_HEADER_BYTES:
        raise SnapshotError("The snapshot is damaged: its checksum is wrong.")
    file = io.BufferedReader(_Joined(pieces()))
    try:
        header = msgspec.json.decode(file.read(_PREFIX.size + header_bytes)[_PREFIX.size :], type=_Header)
        tables = _read_tables(header.tables, file, max_state_bytes)
    except (msgspec.MsgspecError, compression.ZstdError, EOFError, UnicodeError, RecursionError) as error:
        raise SnapshotError(f"The snapshot is damaged: {error}.") from error
    table_mods = None if header.table_mods is msgspec.UNSET else header.table_mods
    return Snapshot(
        header.tick, header.rules, header.settings, tables, header.files_digest, header.bind_files, table_mods
    )


def require_savable(snapshot: Snapshot) -> None:
    """Refuse, before anyone plays it, a world that could be saved but never opened."""
    try:
        header = _encode_header(snapshot)
        msgspec.json.decode(header, type=_Header)
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
        problem = str(error)
        for place, name in _HEADER_PLACES.items():
            problem = problem.replace(f"- at `{place}`", f"in {name}")
        raise SimulationError(f"This world couldn't be saved: {problem}.") from error
    if len(header) > _MAX_HEADER_BYTES // 2:
        raise SimulationError(
            f"This world couldn't be saved: its settings and the names of its columns take over "
            f"{_MAX_HEADER_BYTES // 2 // 2**20} MiB."
        )


def _encode_header(snapshot: Snapshot) -> bytes:
    described = [_TableHeader(table.name, table.rows, list(table.columns)) for table in snapshot.tables.values()]
    header = _Header(
        snapshot.tick, snapshot.rules, dict(snapshot.settings), described, snapshot.files_digest, snapshot.bind_files
    )
    if snapshot.table_mods is not None:
        header.table_mods = dict(snapshot.table_mods)
    return msgspec.json.encode(header)


def _read_tables(headers: list[_TableHeader], compressed: BinaryIO, room_bytes: int) -> dict[str, Table]:
    sizes = []
    for header in headers:
        if not all(column.is_valid for column in header.described):
            raise SnapshotError(f"The snapshot's table {header.name!r} has a column of an unknown type.")
        sizes.append(sum(column.size_bytes(header.rows) for column in header.described))
        room_bytes -= sizes[-1]
        if room_bytes < 0:
            raise SnapshotError(f"The snapshot is larger than allowed, at its table {header.name!r}.")
    # One block, since the allocator would keep the memory of many small ones after they are freed.
    reader, rest, tables = compression.reader(compressed), np.empty(sum(sizes), np.uint8), {}
    for header, size_bytes in zip(headers, sizes, strict=True):
        buffer, rest, filled = rest[:size_bytes], rest[size_bytes:], 0
        while filled < size_bytes:
            count = reader.readinto(buffer[filled : filled + _CHUNK_BYTES].data)
            if count == 0:
                raise SnapshotError(f"The snapshot is damaged: it ends inside its table {header.name!r}.")
            filled += count
        tables[header.name] = Table(header.name, header.described, header.rows, buffer)
    return tables
