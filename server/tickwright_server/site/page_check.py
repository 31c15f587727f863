"""Which web pages may join a game and fetch its rules."""

import re
from collections.abc import Sequence

from tickwright_server.web.host_names import is_private_name, name_in

_FOREIGN = (
    "This page isn't at the game's own address, and the server's allowed_origins doesn't list it. "
    "A proxy must pass on the Host header."
)
_PUBLIC_NAME = (
    "This game has no password, so it can't be joined under a public name. Use the server's IP address, "
    "or ask its host to set a password or to list this address in allowed_origins."
)
# A data: or blob: address holds what the page itself has made. Pyodide links libraries with eval.
_CONTENT_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' blob: 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'self'"
)


class PageCheck:
    """A foreign page gives itself away by its Origin, and one that has pointed its own name here by its Host.

    The second kind doesn't know the password, so with a password any name will do.
    """

    def __init__(self, allowed_origins: Sequence[str], *, has_password: bool) -> None:
        self.change(allowed_origins, has_password=has_password)

    def change(self, allowed_origins: Sequence[str], *, has_password: bool) -> None:
        self._origins = allowed_origins
        self._names = set(filter(None, map(name_in, allowed_origins)))
        self._has_password = has_password
        framers = [origin for origin in allowed_origins if re.fullmatch(r"https?://[a-z0-9_.:-]+", origin)]
        self.content_policy = " ".join([_CONTENT_POLICY, *framers])

    def refusal(self, host: str, origin: str | None) -> str | None:
        """`origin` is None for a program, and for a page that fetches from its own address."""
        host = host.lower()
        if origin in self._origins:
            return None
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return _FOREIGN
        name = name_in(host)
        if self._has_password or is_private_name(name) or (origin is None and name in self._names):
            return None
        return _PUBLIC_NAME
