"""Messages and commands to bytes and back. Readers raise only ProtocolError, and allocate within fixed limits."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import msgpack
import msgspec

from tickwright_proto.commands import Command
from tickwright_proto.errors import ProtocolError
from tickwright_proto.fitting import MAX_SERVER_ITEMS, fitted
from tickwright_proto.messages import (
    MAX_COMMAND_BYTES,
    MAX_PRESENCE_BYTES,
    PROTOCOL_VERSION,
    Ack,
    ClientMessage,
    Frames,
    Hello,
    Report,
    ServerMessage,
    Submit,
)

MAX_CLIENT_MESSAGE_BYTES = 16 * 2**10
MAX_SERVER_MESSAGE_BYTES = 2**20
MAX_COMMAND_DEPTH = 8
MAX_COMMAND_ITEMS = 256
_MAX_CLIENT_ITEMS = 128

_HELLO_TAG = Hello.__struct_config__.tag
_BUFFERED_TAGS = {bytes([int(kind.__struct_config__.tag or 0)]) for kind in (Submit, Frames)}
# By their first two bytes: a short array's length, and the tag.
_QUICK_DECODERS: dict[bytes, Callable[[bytes], Any]] = {
    msgpack.packb([kind.__struct_config__.tag, *kind.__struct_fields__])[:2]: msgspec.msgpack.Decoder(kind).decode
    for kind in (Ack, Report)
}


# msgspec keeps what it has worked out about a class, but would work a bare union out anew on each call.
class _FromClient(msgspec.Struct, array_like=True):
    message: ClientMessage


class _FromServer(msgspec.Struct, array_like=True):
    message: ServerMessage


def encode(message: ClientMessage | ServerMessage) -> bytes:
    fields = msgspec.to_builtins(fitted(message), builtin_types=(bytes,))
    payload: bytes = msgpack.packb(fields, unicode_errors="replace")
    return payload


def decode_from_client(payload: bytes) -> ClientMessage:
    # Acks and reports are most of what a server reads. Their types bound their sizes, so they need only one step.
    if decode := _QUICK_DECODERS.get(payload[:2]):
        try:
            common: Ack | Report = decode(payload)
            return common
        except msgspec.DecodeError:
            pass  # The long way says what is wrong.
    fields = _unpack(payload, MAX_CLIENT_MESSAGE_BYTES, _MAX_CLIENT_ITEMS)
    # Checked before the other fields, which another version may have changed.
    match fields:
        case [tag, int(version), *_] if tag == _HELLO_TAG and version != PROTOCOL_VERSION:
            raise ProtocolError(
                f"The server speaks protocol version {PROTOCOL_VERSION}, but the client speaks {version}."
            )
    message: ClientMessage = _typed(fields, _FromClient)
    return message


def decode_from_server(payload: bytes) -> ServerMessage:
    message: ServerMessage = _typed(_unpack(payload, MAX_SERVER_MESSAGE_BYTES, MAX_SERVER_ITEMS), _FromServer)
    return message


def is_buffered(payload: bytes) -> bool:
    """Whether this is a message that waits for a frame: frames, or a command."""
    return payload[1:2] in _BUFFERED_TAGS


def pack_command(command: Command) -> bytes:
    """Commands travel and are journaled as these bytes, so every machine applies the very same value."""
    packed = _pack_mapping(command, "command")
    unpack_command(packed)
    return packed


def unpack_command(packed: bytes) -> Command:
    command = _unpack(packed, MAX_COMMAND_BYTES, MAX_COMMAND_ITEMS, "command")
    if type(command) is not dict or type(command.get("type")) is not str:
        raise ProtocolError('A command must be a mapping with a string under "type".')
    _require_plain(command, MAX_COMMAND_DEPTH, "command")
    return command


def pack_presence(state: Mapping[str, Any]) -> bytes:
    packed = _pack_mapping(state, "presence", use_single_float=True)
    unpack_presence(packed)
    return packed


def unpack_presence(packed: bytes) -> dict[str, Any]:
    state = _unpack(packed, MAX_PRESENCE_BYTES, MAX_PRESENCE_BYTES, "presence")
    if type(state) is not dict:
        raise ProtocolError("A presence must be a mapping.")
    _require_plain(state, MAX_COMMAND_DEPTH, "presence")
    return state


def _pack_mapping(mapping: Mapping[str, Any], noun: str, **options: bool) -> bytes:
    try:
        packed: bytes = msgpack.packb(dict(mapping), default=_plain_value, **options)
    except (TypeError, ValueError, OverflowError) as error:
        raise ProtocolError(f"A {noun} must be plain data: {error}.") from error
    return packed


def _plain_value(value: Any) -> Any:
    # Values read from tables are NumPy's own types.
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _require_plain(value: Any, depth_left: int, noun: str) -> None:
    kind = type(value)
    if kind is dict or kind is list:
        if depth_left == 0:
            raise ProtocolError(f"A {noun} may nest at most {MAX_COMMAND_DEPTH} deep.")
        for item in [*value, *value.values()] if kind is dict else value:
            _require_plain(item, depth_left - 1, noun)
    elif not (value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value))):
        raise ProtocolError(f"A {noun} may hold only text, finite numbers, booleans, null, lists and mappings.")


def _unpack(payload: bytes, max_bytes: int, max_items: int, noun: str = "message") -> Any:
    if len(payload) > max_bytes:
        raise ProtocolError(f"A {noun} of {len(payload)} bytes is over the limit of {max_bytes}.")
    # A declared length is allocated before its items are read, so none may exceed what the payload could hold.
    max_items = min(max_items, len(payload))
    try:
        return msgpack.unpackb(payload, max_array_len=max_items, max_map_len=max_items, max_ext_len=0)
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise ProtocolError(f"A {noun} is malformed: {str(error) or 'it is not msgpack'}.") from error


def _typed(fields: Any, envelope: type[_FromClient] | type[_FromServer]) -> Any:
    try:
        return msgspec.convert([fields], envelope, builtin_types=(bytes,)).message
    except msgspec.ValidationError as error:
        raise ProtocolError(f"A message is malformed: {str(error).replace('$[0]', '$')[:200]}.") from error
