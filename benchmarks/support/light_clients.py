"""Clients that acknowledge frames but simulate nothing, so that a thousand fit in one process."""

import asyncio
import json
import random
import secrets
import time
from typing import Self, cast

import msgpack
from websockets.frames import Frame, Opcode

from tickwright_proto import messages
from tickwright_proto.codec import decode_from_server, encode, is_buffered
from tickwright_proto.rules import Rules
from tickwright_transport.websocket.keepalive import PING_SECONDS

MESSAGES_PER_ACK = 6
BATCHES_PER_ACK = 7
"""As real clients do it: ten acks a second, or two from a batched spectator."""
_REPORT_SECONDS = 0.95

_UPGRADE = (
    "GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


class LightClient(asyncio.Protocol):
    """Takes every message for a frame. It splits the stream itself: a full parser would be the busier process."""

    def __init__(self, number: int, messages_per_ack: int = MESSAGES_PER_ACK) -> None:
        self.frame_messages = 0
        self.received_bytes = 0
        self.joined = asyncio.Event()
        self.end: str | None = None
        """Why the connection ended, if it has."""
        self.socket: asyncio.Transport
        # Real clients don't all acknowledge the same frame.
        self._unacknowledged = number % messages_per_ack
        self._messages_per_ack = messages_per_ack
        self._ping_at = time.monotonic() + random.uniform(0, PING_SECONDS)
        self._buffer = b""
        self._upgrading = False

    async def join(self, port: int) -> Self:
        await self.open(port)
        await asyncio.wait_for(self.joined.wait(), 60)
        if self.end:
            raise ConnectionError(f"A client could not join: {self.end}")
        return self

    async def open(self, port: int, path: str | None = "/") -> None:
        """Without a `path`, there is no HTTP request."""
        self._upgrading = path is not None
        await asyncio.get_running_loop().create_connection(lambda: self, "127.0.0.1", port)
        if path is not None:
            self.socket.write(_UPGRADE.format(path=path).encode())

    def send(self, payload: bytes, opcode: Opcode = Opcode.BINARY) -> None:
        if not self.socket.is_closing():
            self.socket.write(Frame(opcode, payload).serialize(mask=True))

    def greet(self) -> None:
        """Called once the WebSocket is open."""

    def handle(self, payload: bytes) -> None:
        self.joined.set()
        self.count_frames(payload)

    def ack(self, payload: bytes) -> bytes:
        return cast(bytes, msgpack.packb([self.frame_messages, self.frame_messages, 0]))

    def count_frames(self, payload: bytes) -> None:
        self.frame_messages += 1
        self._unacknowledged += 1
        if self._unacknowledged == self._messages_per_ack:
            self._unacknowledged = 0
            self.send(self.ack(payload))
        elif self._unacknowledged == 1 and (now := time.monotonic()) >= self._ping_at:
            self._ping_at = now + PING_SECONDS
            self.send(bytes(8), Opcode.PING)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.socket = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.end = self.end or "The connection was lost."
        self.joined.set()

    def data_received(self, data: bytes) -> None:
        self.received_bytes += len(data)
        data = self._buffer + data
        if self._upgrading and b"\r\n\r\n" in data:
            data = data.partition(b"\r\n\r\n")[2]
            self._upgrading = False
            self.greet()
        while len(data) >= 2 and not self._upgrading:
            start, length = 2, data[1]
            if length >= 126:
                start = 4 if length == 126 else 10
                length = int.from_bytes(data[2:start])
            if len(data) < start + length:
                break
            opcode, payload, data = data[0] & 0x0F, data[start : start + length], data[start + length :]
            if opcode == Opcode.BINARY:
                self.handle(payload)
            elif opcode == Opcode.PING:
                self.send(payload, Opcode.PONG)
        self._buffer = data


class TcpClient(LightClient):
    async def open(self, port: int, path: str | None = None) -> None:
        await super().open(port, path)


class ColyseusClient(LightClient):
    _JOIN_ROOM, _ROOM_DATA, _ROOM_DATA_BYTES = 10, 13, 17
    _ACK = 1

    async def open(self, port: int, path: str | None = None) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(
            b"POST /matchmake/joinOrCreate/relay HTTP/1.0\r\nHost: 127.0.0.1\r\n"
            b"Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"
        )
        seat = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
        writer.close()
        await super().open(port, f"/{seat['processId']}/{seat['roomId']}?sessionId={seat['sessionId']}")

    def handle(self, payload: bytes) -> None:
        if payload[0] == self._ROOM_DATA_BYTES:
            super().handle(payload)
        elif payload[0] == self._JOIN_ROOM:
            self.send(bytes([self._JOIN_ROOM]))

    def ack(self, payload: bytes) -> bytes:
        return bytes([self._ROOM_DATA, self._ACK]) + super().ack(payload)


class TickwrightClient(LightClient):
    """Says hello, downloads the snapshot and follows the frames and reports, as a player or as a batched spectator."""

    def __init__(self, number: int, rules: Rules, *, spectate: bool = False) -> None:
        super().__init__(number, BATCHES_PER_ACK if spectate else MESSAGES_PER_ACK)
        self.last_ack = messages.Ack(0, 0, 0)
        token = secrets.token_hex(16)
        role: messages.Role = "spectator" if spectate else "player"
        self._hello = messages.Hello(
            messages.PROTOCOL_VERSION, role, f"guest-{token[:8]}", rules, token, batched=spectate
        )
        self._snapshot_bytes = 0
        self._reported_at = time.monotonic() - random.random()

    def greet(self) -> None:
        self.send(encode(self._hello))

    def handle(self, payload: bytes) -> None:
        if is_buffered(payload):
            self.count_frames(payload)
        elif payload[1] != messages.GameStatus.__struct_config__.tag:
            self._handle_rare(decode_from_server(payload))

    def ack(self, payload: bytes) -> bytes:
        frame = cast(messages.Frames, decode_from_server(payload)).frames[-1]
        self.last_ack = messages.Ack(frame.number, frame.end_tick, 0)
        now = time.monotonic()
        if now - self._reported_at < _REPORT_SECONDS:
            return encode(self.last_ack)
        self._reported_at = now
        parts = [(3, 90_000), (1, 40_000), (2, 9_000), (0, 2_000)]
        return encode(
            messages.Report(
                self.last_ack, int(now * 1000), 1000, 60, 150_000, parts, None, 60, 4 * 10**6, 0, 2, 18, 400, False
            )
        )

    def _handle_rare(self, message: messages.ServerMessage) -> None:
        match message:
            case messages.SnapshotComing():
                self._snapshot_bytes = 0
            case messages.SnapshotPiece():
                self._snapshot_bytes += len(message.data)
                self.send(encode(messages.SnapshotProgress(message.snapshot, self._snapshot_bytes)))
                if self._snapshot_bytes == message.total_bytes:
                    self.joined.set()
            case messages.Goodbye():
                self.end = message.reason
                self.joined.set()
