"""Cuts what grows with a game down to what the other end decodes, since it drops the link over anything more."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from tickwright_proto import messages
from tickwright_proto.messages import Difference
from tickwright_proto.record import ENGINE_KEYS, LARGEST_FIGURE, OMITTED_KEYS, TIME_PREFIX
from tickwright_proto.text import well_formed

MAX_SERVER_ITEMS = 2048
"""In one list or map of a server's message."""
MAX_KEY_BYTES = 256
_MAX_LISTED_BYTES = 768 * 2**10
"""Of the clients in an admin's status. The rest of a message is left for the bans."""
_MAX_EXPLANATION_LENGTH = 4 * messages.MAX_TEXT_LENGTH
_MAX_DIFFERENCE_NAME_BYTES = 200
_ELLIPSIS = "..."


def fitted(message: messages.ClientMessage | messages.ServerMessage) -> messages.Fields:
    """The message with its lists and texts cut to their limits. For `Stats`, the sender calls `fitted_figures`."""
    # Frames and acks are nearly all messages, and skip the match.
    if type(message) in (messages.Frames, messages.Ack):
        return message
    match message:
        case messages.Reply(status=dict(status)):
            clients = status.get("clients", [])
            listed = clients[:MAX_SERVER_ITEMS]
            while len(msgspec.msgpack.encode(listed)) > _MAX_LISTED_BYTES:
                listed = listed[: len(listed) * 3 // 4]
            if omitted := len(clients) - len(listed):
                return replace(message, status={**status, "clients": listed, "omitted_clients": omitted})
        case messages.Goodbye(reason=reason):
            return replace(message, reason=_explanation(reason))
        case messages.EvidenceComing(problem=str(problem)):
            return replace(message, problem=_explanation(problem))
        case messages.DesyncFindings():
            return replace(message, differences=list(map(_difference, message.differences)))
    return message


def fitted_figures(figures: Mapping[str, int], max_keys: int = MAX_SERVER_ITEMS) -> dict[str, int]:
    """The engine's keys, the parts of the tick, then as many others as fit. `omittedKeys` counts the rest."""
    keys = [key for key in figures if len(key[: MAX_KEY_BYTES + 1].encode(errors="replace")) <= MAX_KEY_BYTES]
    if len(figures) > max_keys:
        keys = sorted(keys, key=lambda key: (key not in ENGINE_KEYS, not key.startswith(TIME_PREFIX)))[: max_keys - 1]
    kept = {well_formed(key): max(-LARGEST_FIGURE, min(figures[key], LARGEST_FIGURE)) for key in keys}
    if len(keys) < len(figures):
        kept[OMITTED_KEYS] = len(figures) - len(keys)
    return kept


def _explanation(text: str) -> str:
    return text if len(text) <= _MAX_EXPLANATION_LENGTH else text[: _MAX_EXPLANATION_LENGTH - 3] + _ELLIPSIS


def _difference(difference: Difference) -> Difference:
    return replace(difference, table=_name(difference.table), field=_name(difference.field))


def _name(name: str) -> str:
    # In bytes, so that ten differences also fit a client's message.
    encoded = name.encode(errors="replace")
    if len(encoded) <= _MAX_DIFFERENCE_NAME_BYTES:
        return name
    return encoded[: _MAX_DIFFERENCE_NAME_BYTES - 3].decode(errors="ignore") + _ELLIPSIS
