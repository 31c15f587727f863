"""Who is connected: admitting clients, naming them, and disconnecting them."""

import itertools
import logging
from collections.abc import Callable

from tickwright_proto.goodbyes import GoodbyeCode
from tickwright_proto.messages import (
    MAX_NAME_LENGTH,
    MIN_TOKEN_LENGTH,
    FileDifferences,
    Goodbye,
    Hello,
    Said,
    ServerMessage,
)
from tickwright_proto.rules import describe_difference
from tickwright_proto.text import printable
from tickwright_proto.transport import Connection
from tickwright_server.clients import limits
from tickwright_server.clients.auth import RefusedError, SecretChecker, checked_name, digest, install_in, name_key
from tickwright_server.clients.limits import TokenBucket
from tickwright_server.clients.players import PlayerRegistry
from tickwright_server.clients.session import Session, Stage
from tickwright_server.game.effects import Close, Outbox
from tickwright_server.game.membership import Membership
from tickwright_server.saves.journal import Ban
from tickwright_server.settings import GameSettings
from tickwright_simulation.rule_files.comparison import ServerFiles

_REPLACED = GoodbyeCode.REPLACED.sentence()
_MAX_REASON_LENGTH = 1000
_REFUSALS_LOGGED_PER_SECOND = 2

logger = logging.getLogger("tickwright.lobby")


class Lobby:
    def __init__(
        self,
        outbox: Outbox,
        settings: GameSettings,
        secret_checker: SecretChecker,
        files: ServerFiles,
        players: PlayerRegistry,
        bans: tuple[Ban, ...],
        membership: Membership,
        on_removed: Callable[[Session], None],
        now: float,
    ) -> None:
        self.sessions: dict[Connection, Session] = {}
        self.clients: dict[str, Session] = {}
        """Players and spectators, by the key of their name."""
        self.players: list[Session] = []
        self.stats_readers: dict[Connection, None] = {}
        self.bans = bans
        self._secret_checker = secret_checker
        self._outbox = outbox
        self.settings = settings
        self._files = files
        self._registry = players
        self._membership = membership
        self._on_removed = on_removed
        self._numbers = itertools.count()
        self._by_token: dict[str, Session] = {}
        self._reserved_names: dict[str, tuple[str, float]] = {}
        self._refusal_log = TokenBucket(_REFUSALS_LOGGED_PER_SECOND, 20, now)

    def add(self, connection: Connection, now: float) -> None:
        self.sessions[connection] = Session(connection, next(self._numbers), now)

    def check_secret(self, session: Session, hello: Hello, now: float) -> None:
        """Raises RefusedError. A client learns nothing about the game until it has passed this check."""
        address = session.connection.address
        if hello.admin_token or hello.role == "admin":
            self._secret_checker.check_admin_token(hello.admin_token, address, now)
            session.is_admin = True
        else:
            self.check_password(hello.password, address, install_in(hello.token), now)

    def check_password(self, password: str, address: str, install: str, now: float) -> None:
        """Raises RefusedError. An install that has played here isn't locked out by what strangers guess."""
        key = digest(install)
        is_known = self._registry.knows_install(key) and not self._ban_on(install)
        self._secret_checker.check_password(password, address, now, key if is_known else "")

    def ban(self, name: str) -> list[str]:
        """Refuse this name, and the install that has it or last had it. Returns who else is connected from there."""
        target = self.clients.get(name_key(name))
        install_digest = target.install_digest if target else self._registry.last_install_named(name)
        if not any(name_key(ban.name) == name_key(name) for ban in self.bans):
            if len(self.bans) >= limits.MAX_BANS:
                raise RefusedError(f"There are already {limits.MAX_BANS} bans; lift one first.")
            self.bans += (Ban(name, install_digest),)
        others = (session for session in self.clients.values() if session is not target and not session.is_admin)
        return [session.name for session in others if session.install_digest == install_digest]

    def change_settings(self, settings: GameSettings, asker: Connection | None, now: float) -> None:
        """A new admin token ends the rights of every admin but the one who asked for the change."""
        if settings.admin_token != self.settings.admin_token:
            for session in [each for each in self.sessions.values() if each.is_admin and each.connection is not asker]:
                session.is_admin = False
                if session.stage in (Stage.CONSOLE, Stage.GREETING):
                    self.disconnect(session, "The admin token has changed.", now)
        self.settings = self._secret_checker.settings = settings
        self._registry.set_command_rate(settings.commands_per_second)
        self._membership.leave_after_seconds = settings.leave_after_seconds

    def ask_about_files(self, session: Session, hello: Hello) -> bool:
        """Have the client compare the rules' files, if they may differ and it can. Returns whether it was asked."""
        if hello.role != "admin" and self._files.needs_comparing(hello.rules, hello.instance):
            session.waiting_hello = hello
            self._outbox.send(session.connection, self._files.listing)
        return session.waiting_hello is not None

    def admit(self, session: Session, hello: Hello, differences: FileDifferences | None, now: float) -> None:
        """Give the session its identity, or raise RefusedError."""
        session.role, session.waiting_hello = hello.role, None
        if hello.role == "admin":
            session.stage, session.name = Stage.CONSOLE, "an admin"
            return
        self._check_rules(hello, differences)
        name, token_digest = self._check_client(session, hello, now)
        if earlier := self._by_token.get(token_digest):
            retry = bool(hello.instance) and hello.instance == earlier.instance
            # A Hello may arrive late, over a connection that its client has given up. The newer connection stays.
            if earlier.number > session.number:
                raise RefusedError(_REPLACED, retry=retry)
            self.disconnect(earlier, _REPLACED, now, retry=retry)
        session.stage, session.name, session.token_digest = Stage.DOWNLOADING, name, token_digest
        session.instance, session.install_digest = hello.instance, digest(install_in(hello.token))
        session.batched = hello.batched and hello.role == "spectator"
        self.clients[name_key(name)] = self._by_token[token_digest] = session
        if hello.role == "player":
            session.player = self._registry.admit(token_digest, session.install_digest, name, hello.instance, now)
            session.player.connection = session.connection
            self.players.append(session)
            self._membership.connected(session.player)
        logger.info("%s joined as a %s from %s.", name, hello.role, session.connection.address)

    def disconnect(self, session: Session, reason: str, now: float, *, retry: bool = False) -> None:
        reason = reason[:_MAX_REASON_LENGTH]
        self._outbox.send(session.connection, Goodbye(reason, retry))
        self._outbox.add(Close(session.connection, reason))
        if session.stage is Stage.GREETING and self._refusal_log.take(now):
            logger.warning("Refused a connection from %s: %s", session.connection.address, printable(reason))
        self.remove(session, reason, now, may_return=retry)

    def remove(self, session: Session, reason: str, now: float, *, may_return: bool) -> None:
        del self.sessions[session.connection]
        if session.token_digest:
            del self.clients[name_key(session.name)], self._by_token[session.token_digest]
            logger.info("%s is gone: %s", session.name, printable(reason))
        if session.player:
            session.player.connection = None
            self.players.remove(session)
            self._membership.disconnected(session.player, may_return=may_return)
            if may_return:
                until = now + limits.NAME_RESERVATION_SECONDS
                self._reserved_names[name_key(session.name)] = (session.token_digest, until)
        self.stats_readers.pop(session.connection, None)
        self._on_removed(session)

    def check_timeouts(self, now: float) -> None:
        """Free the names whose reservation has ended, and disconnect clients that have been silent for too long."""
        self._reserved_names = {key: held for key, held in self._reserved_names.items() if held[1] > now}
        for session in list(self.sessions.values()):
            limit = limits.HELLO_SECONDS if session.stage is Stage.GREETING else limits.SILENCE_SECONDS
            if now - session.heard_at > limit:
                self.disconnect(session, f"The server heard nothing for {limit:.0f} s.", now, retry=True)

    def set_wants_stats(self, session: Session, wanted: bool) -> None:
        if wanted:
            self.stats_readers[session.connection] = None
        else:
            self.stats_readers.pop(session.connection, None)

    def broadcast(self, message: ServerMessage) -> None:
        self._outbox.broadcast([session.connection for session in self.clients.values()], message)

    def announce(self, text: str) -> None:
        self.broadcast(Said("", text))

    def _check_rules(self, hello: Hello, differences: FileDifferences | None) -> None:
        if hello.rules is None or len(hello.token) < MIN_TOKEN_LENGTH:
            raise RefusedError(f"A client must state its rules, and a token of {MIN_TOKEN_LENGTH} characters or more.")
        in_files = self._files.describe(differences) if differences else None
        in_rules = describe_difference(self._files.listing.rules, hello.rules, we="the server", they="the client")
        if in_files or in_rules:
            raise RefusedError(GoodbyeCode.RULES_DIFFER.sentence("; ".join(filter(None, (in_files, in_rules)))))
        if self._files.is_too_old(hello.instance):
            raise RefusedError(
                "Upgrade Tickwright to join: version 0.1 runs one of this game's hooks on the wrong objects."
            )

    def _ban_on(self, token: str) -> Ban | None:
        """Of the token, of its install, or of the install that this one is part of, as a user's bots are."""
        install = install_in(token)
        digests = {digest(token), digest(install), digest(install_in(install))}
        return next((ban for ban in self.bans if ban.token_digest in digests), None)

    def _check_client(self, session: Session, hello: Hello, now: float) -> tuple[str, str]:
        name, token_digest = checked_name(hello.name), digest(hello.token)
        if any(name_key(ban.name) == name_key(name) for ban in self.bans):
            raise RefusedError(GoodbyeCode.BANNED.sentence(name))
        # A host who bans a second window of their own isn't locked out with it.
        if not session.is_admin and (ban := self._ban_on(hello.token)):
            raise RefusedError(GoodbyeCode.BANNED.sentence(f"The ban of {ban.name} holds this install, so {name}"))
        # Two clients with one token would use the same command numbers, so new commands would pass for repeats.
        if hello.epoch and hello.role == "player" and self._registry.was_taken_over(token_digest, hello.instance):
            raise RefusedError(_REPLACED)
        others = sum(session.token_digest != token_digest for session in self.players)
        if hello.role == "player" and others >= self.settings.max_players:
            raise RefusedError(GoodbyeCode.FULL.sentence(others), retry=bool(hello.epoch))
        return self._free_name(name, token_digest, now, is_returning=bool(hello.epoch)), token_digest

    def _free_name(self, name: str, token_digest: str, now: float, *, is_returning: bool) -> str:
        wanted, number = name, 1
        while (holder := self.clients.get(name_key(name))) and holder.token_digest != token_digest:
            if not is_returning:
                raise RefusedError(GoodbyeCode.NAME_TAKEN.sentence(name))
            # A returning client whose name was taken meanwhile gets a numbered one, rather than being refused.
            number += 1
            name = f"{wanted[: MAX_NAME_LENGTH - 7]} ({number})"
        owner, until = self._reserved_names.get(name_key(name), (token_digest, now))
        if owner != token_digest and until > now:
            raise RefusedError(GoodbyeCode.NAME_HELD.sentence(name), retry=True)
        return name
