"""Secrets and names: who may come in, and as whom."""

import hashlib
import hmac
import unicodedata
from typing import NamedTuple

from tickwright_proto.errors import TickwrightError
from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import MAX_NAME_LENGTH
from tickwright_proto.text import is_printable, visible
from tickwright_server.clients import limits
from tickwright_server.clients.limits import TokenBucket
from tickwright_server.settings import GameSettings
from tickwright_transport.address import household

INSTALL_MARK = "+install:"


class RefusedError(TickwrightError):
    """A client can't have what it asked for. With `retry`, asking again later may work."""

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def install_in(token: str) -> str:
    """The secret that the tokens of one install share. A token that names none is an install of its own."""
    return token.partition(INSTALL_MARK)[2] or token


def name_key(name: str) -> str:
    """Names that differ only in case, spacing, Unicode form or invisible characters are one name."""
    # Twice, since an invisible character keeps a letter from its accent, and normalising can make spaces.
    return visible(unicodedata.normalize("NFKC", visible(name)).casefold())


def checked_name(name: str) -> str:
    name = name.strip()
    if not visible(name) or len(name) > MAX_NAME_LENGTH or not is_printable(name):
        raise RefusedError(GoodbyeCode.BAD_NAME.sentence(MAX_NAME_LENGTH))
    return name


class _Guesser(NamedTuple):
    kind: str
    key: str
    shares: int = 1
    """How many times the usual allowance it has."""


class SecretChecker:
    """Checks secrets. Whoever guessed wrong too often is refused for a while, even if they are right.

    Many may share an address, so at each one admins, strangers and every install that has played are counted apart.
    """

    def __init__(self, settings: GameSettings) -> None:
        self.settings = settings
        self._guesses: dict[_Guesser, TokenBucket] = {}

    def check_password(self, password: str, address: str, now: float, known_install: str = "") -> None:
        if not self.settings.password:
            return
        if not password:
            raise RefusedError(GoodbyeCode.PASSWORD_NEEDED.sentence())
        guessers = [_Guesser("strangers", household(address))]
        if known_install:
            # The second limit keeps somebody who has made many installs from guessing that many times as fast.
            together = _Guesser("known", household(address), limits.KNOWN_GUESSERS_PER_ADDRESS)
            guessers = [_Guesser("install", known_install), together]
        self._check(password, self.settings.password, GoodbyeCode.WRONG_PASSWORD, guessers, now)

    def check_admin_token(self, token: str, address: str, now: float) -> None:
        if not self.settings.admin_token:
            raise RefusedError("This server has no admin token, so nobody is an admin.")
        if not token:
            raise RefusedError("That needs the admin token.")
        guessers = [_Guesser("admins", household(address))]
        self._check(token, self.settings.admin_token, GoodbyeCode.WRONG_ADMIN_TOKEN, guessers, now)

    def _check(self, guess: str, secret: str, if_wrong: GoodbyeCode, guessers: list[_Guesser], now: float) -> None:
        if not all(self._guesses[guesser].has_token(now) for guesser in guessers if guesser in self._guesses):
            raise RefusedError("Too many wrong guesses came from this address; wait a few seconds.", retry=True)
        if hmac.compare_digest(digest(guess), digest(secret)):
            return
        for guesser in guessers:
            guesses = self._guesses.pop(guesser, None) or TokenBucket(
                guesser.shares * limits.WRONG_GUESSES_PER_SECOND, guesser.shares * limits.WRONG_GUESS_BURST, now
            )
            if len(self._guesses) >= limits.MAX_THROTTLED_ADDRESSES:
                del self._guesses[next(iter(self._guesses))]
            self._guesses[guesser] = guesses
            guesses.take(now)
        raise RefusedError(if_wrong.sentence())
