"""Answering the HTTP request that opens a WebSocket, or that doesn't."""

import re
from http import HTTPStatus
from typing import NamedTuple

from websockets.http11 import Request
from websockets.server import ServerProtocol

from tickwright_transport.websocket.downloads import DownloadHandler
from tickwright_transport.websocket.framing import FRAME_LOG

MAX_REQUEST_BYTES = 16 * 2**10
END_OF_HEADERS = b"\r\n\r\n"
NOT_A_WEBSOCKET = (
    "This is the game port of a Tickwright server, and it speaks only WebSocket.\n"
    "To join, run: tickwright play HOST:PORT\n"
    "The pages, /status and /metrics are on the monitor port, which is 9765 by default."
)

_WEBSOCKET_HEADER = re.compile(rb"\r\n(sec-websocket-key:|upgrade:[ \t]*websocket)", re.IGNORECASE)
_FORWARDED_FOR = re.compile(rb"\r\nx-forwarded-for:([^\r\n]*)", re.IGNORECASE)
_FOREIGN_ORIGIN = "Web pages may connect only if the server's allowed_origins lists them."


class Answer(NamedTuple):
    response: bytes
    accepted: bool = False
    rest: bytes = b""
    """What came after the request."""


def download_request(received: bytes) -> bytes | None:
    """The request, if it is complete and one that a site answers."""
    head, end, _ = received.partition(END_OF_HEADERS)
    is_read = end and len(head) <= MAX_REQUEST_BYTES and head.startswith((b"GET ", b"HEAD "))
    return head + end if is_read and b"\r\nhost:" in head.lower() and not _WEBSOCKET_HEADER.search(head) else None


def forwarded_for(received: bytes) -> list[str]:
    return [value.decode("latin-1") for value in _FORWARDED_FOR.findall(received.partition(END_OF_HEADERS)[0])]


def answer_request(
    received: bytes, origins: list[str], site: DownloadHandler | None, refusal: str | None
) -> Answer | None:
    """None while the request is incomplete. With a `refusal`, a WebSocket or a download gets that instead."""
    head, end, rest = received.partition(END_OF_HEADERS)
    # What can't begin a request, a TLS greeting for one, is answered at once rather than left to time out.
    if not end and len(head) <= MAX_REQUEST_BYTES and head[:1].isalpha():
        return None

    protocol = ServerProtocol(logger=FRAME_LOG)

    def reject(status: HTTPStatus, text: str) -> Answer:
        response = protocol.reject(status, text + "\n")
        if status is HTTPStatus.UPGRADE_REQUIRED:
            response.headers["Upgrade"] = "websocket"
        if head.startswith(b"HEAD "):
            response.body = b""
        return Answer(response.serialize())

    if len(head) > MAX_REQUEST_BYTES:
        return reject(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, f"A request may have {MAX_REQUEST_BYTES} bytes.")
    if site and refusal and download_request(received):
        return reject(HTTPStatus.SERVICE_UNAVAILABLE, refusal)
    protocol.receive_data(head + end)
    request = next(iter(protocol.events_received()), None)
    if not isinstance(request, Request) or "Sec-WebSocket-Key" not in request.headers:
        return reject(HTTPStatus.UPGRADE_REQUIRED, NOT_A_WEBSOCKET)
    if refusal:
        return reject(HTTPStatus.SERVICE_UNAVAILABLE, refusal)
    # Only browsers send an Origin. Repeated headers are joined, so that they match nothing.
    host, origin = (" ".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
    is_unlisted = "Origin" in request.headers and origin not in origins
    if is_unlisted and (reason := site.page_refusal(host, origin) if site else _FOREIGN_ORIGIN):
        return reject(HTTPStatus.FORBIDDEN, reason)
    response = protocol.accept(request)
    return Answer(response.serialize(), protocol.handshake_exc is None, rest)
