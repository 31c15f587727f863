"""One client's socket on the game port, from its HTTP request to its end."""

import asyncio
import enum
from typing import cast

from websockets.exceptions import PayloadTooBig
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import SEND_EOF, State
from websockets.server import ServerProtocol

from tickwright_proto.codec import MAX_CLIENT_MESSAGE_BYTES
from tickwright_transport.reasons import BACKLOG_TOO_LARGE, CLOSED_BY_CLIENT, CONNECTION_LOST
from tickwright_transport.websocket.downloads import Download
from tickwright_transport.websocket.framing import (
    CLOSE_SECONDS,
    FRAME_LOG,
    MALFORMED,
    TEXT_REFUSED,
    TOO_LARGE,
    Assembler,
)
from tickwright_transport.websocket.handshake import END_OF_HEADERS, answer_request, download_request, forwarded_for
from tickwright_transport.websocket.keepalive import Keepalive
from tickwright_transport.websocket.shared import SharedState
from tickwright_transport.websocket.small_frames import SmallFrameParser, control_frame
from tickwright_transport.websocket.throttle import Throttle

_MAX_CLOSE_REASON_BYTES = 123


class _Stage(enum.Enum):
    OPENING = enum.auto()
    OPEN = enum.auto()
    CLOSING = enum.auto()
    """The close frame is sent. What the client sent before it got that is counted, but not delivered."""
    ENDING = enum.auto()
    """Nothing more is written. Reading goes on, since closing with unread data would discard the close frame."""


# Looking a member up on its enum costs more than the rest of a check for it.
_OPEN, _BINARY = _Stage.OPEN, Opcode.BINARY


class WebSocketConnection(asyncio.Protocol):
    # One memory fetch less for each send, which with many clients is a cache miss.
    __slots__ = (
        "_assembler",
        "_deadline",
        "_is_gone",
        "_keepalive",
        "_loop",
        "_open_by",
        "_protocol",
        "_reason",
        "_request",
        "_shared",
        "_small_frames",
        "_socket",
        "_stage",
        "_throttle",
        "address",
        "download",
        "ended",
    )

    def __init__(self, shared: SharedState, address: str) -> None:
        self.address = address
        """The peer's, and once its request is read, that of the client for which a trusted proxy speaks."""
        self._loop = asyncio.get_running_loop()
        self.ended = asyncio.Event()
        """Set when the socket is closed, or has turned out to be a `download`."""
        self.download: Download | None = None
        self._is_gone = False
        self._shared = shared
        self._stage = _Stage.OPENING
        self._request = b""
        self._protocol = ServerProtocol(state=State.OPEN, max_size=MAX_CLIENT_MESSAGE_BYTES, logger=FRAME_LOG)
        self._assembler = Assembler()
        self._small_frames = SmallFrameParser()
        self._keepalive: Keepalive | None = None
        self._reason = CONNECTION_LOST
        self._open_by = self._loop.time() + shared.settings.handshake_seconds
        self._deadline: asyncio.Handle
        self._socket: asyncio.Transport
        self._throttle: Throttle

    # What the listener uses.

    @property
    def round_trip_ns(self) -> int:
        return self._shared.round_trips_ns.get(self, 0)

    def send(self, payload: bytes) -> None:
        # uvloop raises on a write to a closed socket.
        if self._stage is _OPEN and not self._socket.is_closing():
            shared = self._shared
            if payload is not shared.payload:
                shared.begin_broadcast(payload)
            shared.receivers += 1
            self._socket.write(shared.frame)

    def close(self, reason: str) -> None:
        if self._stage is _Stage.OPENING:
            self._begin_closing(_Stage.ENDING, reason, 0)
        elif self._stage is _OPEN:
            if self._protocol.state is State.OPEN:
                self._protocol.send_close(CloseCode.NORMAL_CLOSURE, _fit_close_reason(reason))
            self._begin_closing(_Stage.CLOSING, reason, CLOSE_SECONDS)
            self._flush()

    # What the port uses.

    def give_up_socket(self) -> asyncio.Transport | None:
        """For another protocol to take over at once. None if it has been closed or given up."""
        if self._is_gone:
            return None
        self._is_gone = True
        if self._socket.is_closing():
            self._socket.abort()
            return None
        return self._socket

    # What the event loop calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)
        self._deadline = self._loop.call_at(self._open_by, self._socket.abort)
        settings = self._shared.settings
        self._socket.set_write_buffer_limits(settings.max_backlog_mb * 2**20)
        self._throttle = Throttle(self._socket, settings.receive_kb_per_second * 2**10, self._parse, self._flooded)

    def data_received(self, data: bytes) -> None:
        self._throttle.feed(data)

    def pause_writing(self) -> None:
        self._begin_closing(_Stage.ENDING, BACKLOG_TOO_LARGE, 0)

    def eof_received(self) -> None:
        # The loop now closes the socket, but would wait for ever to write what a client no longer reads.
        self._begin_closing(_Stage.ENDING, CONNECTION_LOST, CLOSE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._begin_closing(_Stage.ENDING, CONNECTION_LOST, 0)
        self._deadline.cancel()
        self._throttle.stop()
        self._is_gone = True
        self.ended.set()
        if self._shared.round_trips_ns.pop(self, None) is not None:
            self._shared.listener.disconnected(self, self._reason)

    # Receiving.

    def _parse(self, data: bytes) -> int:
        if self._keepalive is None:
            return self._parse_request(data) if self._stage is _Stage.OPENING else 0
        self._keepalive.silent_pings = 0
        if self._stage is _OPEN and (whole := self._small_frames.take(data)):
            opcode, content = whole
            if opcode is _BINARY:
                self._shared.counter.count_received(content)
                self._shared.listener.received(self, content)
            elif opcode is Opcode.PONG:
                self._shared.round_trips_ns[self] = self._keepalive.pong(content)
            else:
                self._send_control(Opcode.PONG, content)
            return 1
        self._protocol.receive_data(data)
        frames = cast("list[Frame]", self._protocol.events_received())
        self._small_frames.note_parsed(data, frames)
        for frame in frames:
            if (payload := self._assembler.add(frame)) is not None:
                self._shared.counter.count_received(payload)
                if self._stage is _OPEN:
                    self._shared.listener.received(self, payload)
            elif frame.opcode is Opcode.PONG:
                self._shared.round_trips_ns[self] = self._keepalive.pong(frame.data)
            elif frame.opcode is Opcode.TEXT:
                self._fail(CloseCode.UNSUPPORTED_DATA, TEXT_REFUSED)
        self._flush()
        return len(frames)

    def _parse_request(self, data: bytes) -> int:
        self._request += data
        settings = self._shared.settings
        site, refusal = self._shared.site, None
        if END_OF_HEADERS in self._request:
            request = download_request(self._request) if site else None
            self.address = self._shared.limits.client_address(self.address, forwarded_for(self._request))
            refusal = self._shared.limits.settle(self, self.address, is_download=request is not None)
            if site and request and not refusal:
                self.download, self._stage = Download(request, site), _Stage.ENDING
                self._deadline.cancel()
                self.ended.set()
                return 0
        answer = answer_request(self._request, settings.origins(), site, refusal)
        if answer is None or self._socket.is_closing():
            return 0
        self._request = b""
        self._socket.write(answer.response)
        if not answer.accepted:
            self._end_output(CONNECTION_LOST)
            return 0
        self._deadline.cancel()
        self._stage = _OPEN
        self._keepalive = Keepalive(settings.silence_seconds, self._ping, self._timed_out)
        self._shared.round_trips_ns[self] = 0
        self._shared.listener.connected(self)
        return self._parse(answer.rest)

    # Sending the protocol's own frames.

    def _ping(self, stamp: bytes) -> None:
        self._send_control(Opcode.PING, stamp)

    def _send_control(self, opcode: Opcode, content: bytes) -> None:
        if not self._socket.is_closing():
            self._socket.write(control_frame(opcode, content))

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if self._stage is _Stage.ENDING or self._socket.is_closing():
                return
            if data == SEND_EOF:
                self._end_output(_parser_problem(self._protocol) or CLOSED_BY_CLIENT)
            else:
                self._socket.write(data)

    # Ending.

    def _flooded(self) -> None:
        self._fail(CloseCode.POLICY_VIOLATION, "The client sends far more than its limit.")

    def _timed_out(self) -> None:
        seconds = self._shared.settings.silence_seconds
        self._fail(CloseCode.POLICY_VIOLATION, f"Nothing came from the client for {seconds:g} seconds.")

    def _fail(self, code: CloseCode, reason: str) -> None:
        self._begin_closing(_Stage.CLOSING, reason, CLOSE_SECONDS)
        self._protocol.fail(code, reason)
        self._flush()

    def _end_output(self, reason: str) -> None:
        self._begin_closing(_Stage.ENDING, reason, CLOSE_SECONDS)
        if not self._socket.can_write_eof():
            self._socket.close()
            return
        try:
            self._socket.write_eof()
        except OSError:
            self._socket.abort()

    def _begin_closing(self, stage: _Stage, reason: str, within_seconds: float) -> None:
        """The first reason and the first deadline stand."""
        if self._stage in (_Stage.OPENING, _OPEN):
            self._reason = reason
            self._deadline.cancel()
            self._deadline = self._loop.call_later(within_seconds, self._socket.abort)
            if self._keepalive:
                self._keepalive.stop()
        if self._stage is not _Stage.ENDING:
            self._stage = stage


def _fit_close_reason(reason: str) -> str:
    return reason.encode(errors="replace")[:_MAX_CLOSE_REASON_BYTES].decode(errors="ignore")


def _parser_problem(protocol: ServerProtocol) -> str | None:
    """What the peer did wrong, if the parser has given up on it."""
    error = protocol.parser_exc
    if error is None or isinstance(error, EOFError):
        return None
    if isinstance(error, PayloadTooBig):
        return TOO_LARGE.format(MAX_CLIENT_MESSAGE_BYTES)
    return MALFORMED.format(error)
