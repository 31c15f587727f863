"""A value as somebody wrote it, and its reading as the type that its setting has."""

import dataclasses
import math
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tickwright_proto.errors import SettingsError
from tickwright_proto.messages import MAX_TEXT_LENGTH
from tickwright_simulation.settings import spec_of

_TRUTHS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}
_ALIASES = {"mod": "mods", "remove_mod": "remove_mods"}
_LISTS_IN_TEXT = ("trusted_proxies", "allowed_origins", "monitor_origins")


def setting_name(key: str) -> str:
    """The one spelling of `Monitor-Port`, `monitorPort`, `MONITOR_PORT` and `TICKWRIGHT_MONITOR_PORT`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", key.strip().lstrip("-"))
    name = re.sub(r"[-\s]+", "_", words).lower().removeprefix("tickwright_")
    return _ALIASES.get(name, name)


@dataclass(frozen=True)
class RawSetting:
    value: object = dataclasses.field(repr=False)
    origin: str
    """Starts a sentence about the value: `--port`, `TICKWRIGHT_PORT` or `game.toml, line 3: port`."""
    folder: Path | None = None
    """What a relative path starts from, if not the current folder."""

    def read(self, field: dataclasses.Field[Any]) -> Any:
        """The value for `field`, or a SettingsError that says where it was written and what is wrong."""
        spec = spec_of(field)
        try:
            value = self._convert(field)
            if problem := spec.problem_with(value):
                raise ValueError(problem)
        except ValueError as error:
            shown = "" if spec.secret else f", not {self.value!r}"
            raise SettingsError(f"{self.origin} {error}{shown}.") from None
        return value

    def _convert(self, field: dataclasses.Field[Any]) -> object:
        match field.default:
            case bool():
                return _truth(self.value)
            case int():
                return _whole_number(self.value)
            case float():
                return _number(self.value)
            case tuple():
                return tuple(self._mod(item) if field.name == "mods" else item for item in _items(self.value))
        if field.name in _LISTS_IN_TEXT and isinstance(self.value, list):
            return ", ".join(map(_text, self.value))
        text = _text(self.value)
        if choices := spec_of(field).choices:
            return next((choice for choice in choices if setting_name(choice) == setting_name(text)), text)
        if field.name in ("save", "page_folder", "runtime_folder") or field.name.endswith("_file"):
            return self._path(text)
        return _secret(text) if spec_of(field).secret else text.strip()

    def _path(self, text: str) -> str:
        if any(char < " " for char in text):
            raise ValueError("must be a path, in single quotes if it has backslashes")
        try:
            os.fsencode(text)
        except UnicodeEncodeError:
            encoding = sys.getfilesystemencoding()
            raise ValueError(f"must be a path that {encoding}, this locale's encoding, can spell") from None
        if not text.strip():
            return ""
        path = Path(os.path.expanduser(text.strip()))  # noqa: PTH111 - Path's own raises for an unknown user
        return str(self.folder / path if self.folder else path)

    def _mod(self, text: str) -> str:
        path = self._path(text)
        # Otherwise it may be the name of an installed mod.
        return path if Path(path).exists() or Path(text).name != text else text


def _truth(value: object) -> bool:
    try:
        return _TRUTHS[str(value).strip().lower()]
    except KeyError:
        raise ValueError("must be true or false") from None


def _number(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("must be a number, with a point for decimals and no unit")
    return number


def _whole_number(value: object) -> int:
    # Not through float, which would round a seed. "10.000" may mean ten thousand, so only ".0" is dropped.
    try:
        return int(str(value).strip().removesuffix(".0"))
    except ValueError:
        raise ValueError("must be a whole number, in digits only") from None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text in quotes")
    return value


def _secret(text: str) -> str:
    # A secret that `echo` wrote, or that a file with Windows line ends holds, ends in a break that nobody can type.
    text = text.rstrip("\r\n")
    if len(text) > MAX_TEXT_LENGTH or text.encode(errors="replace").decode() != text:
        raise ValueError(f"must be at most {MAX_TEXT_LENGTH} characters of valid Unicode")
    return text


def _items(value: object) -> list[str]:
    items = value if isinstance(value, list | tuple) else re.split(f"[,{os.pathsep}]", _text(value))
    return [item.strip() for item in map(_text, items) if item.strip()]
