"""Chat, speed and admin actions. None of them is a command: they change no hash."""

import logging
from typing import Never, NoReturn

from tickwright_proto.messages import MAX_NAME_LENGTH, Control, Reply, Said
from tickwright_proto.pacing import SPEED_MULTIPLES
from tickwright_proto.text import printable, visible
from tickwright_server.clients.auth import RefusedError, checked_name, name_key
from tickwright_server.clients.lobby import Lobby
from tickwright_server.clients.session import Session
from tickwright_server.game.effects import Outbox, Reload, Stop
from tickwright_server.game.rewinds import Rewinds
from tickwright_server.game.status import StatusReporter
from tickwright_server.pacing.clock import GameClock
from tickwright_server.saves.commit_policy import CommitPolicy

_SPEED_ACTIONS = ("pause", "resume", "speed")
_SPEEDS = [str(speed) for speed in range(len(SPEED_MULTIPLES))]
_MAX_AWAITED_SAVES = 4

logger = logging.getLogger("tickwright.lobby")


class RequestHandler:
    def __init__(
        self,
        outbox: Outbox,
        lobby: Lobby,
        clock: GameClock,
        commit_policy: CommitPolicy,
        status: StatusReporter,
        rewinds: Rewinds,
    ) -> None:
        self._outbox = outbox
        self._lobby = lobby
        self._clock = clock
        self._commit_policy = commit_policy
        self._status = status
        self._rewinds = rewinds
        self._awaited_saves: list[tuple[int, Session, int]] = []

    def chat(self, session: Session, text: str, now: float) -> None:
        if not session.requests.take(now):
            self._outbox.send(session.connection, Said("", "That line wasn't sent: you are writing too fast."))
        elif visible(text):
            self._say(session.name if session.token_digest else "", text)

    def handle(self, session: Session, control: Control, now: float) -> None:
        try:
            self._check_allowed(session, control, now)
            reply = self._act(session, control, now)
        except RefusedError as refusal:
            reply = Reply(control.request, False, str(refusal))
        if reply:
            self._outbox.send(session.connection, reply)

    def answer_saves(self, written_commit: int) -> None:
        for commit, session, request in self._awaited_saves:
            if commit <= written_commit:
                self._outbox.send(session.connection, Reply(request, True, "Saved."))
        self._awaited_saves = [awaited for awaited in self._awaited_saves if awaited[0] > written_commit]

    def fail_saves(self, failure: str) -> None:
        for _, session, request in self._awaited_saves:
            self._outbox.send(session.connection, Reply(request, False, f"The save can't be written: {failure}"))
        self._awaited_saves = []

    def _check_allowed(self, session: Session, control: Control, now: float) -> None:
        if not session.requests.take(now):
            raise RefusedError("Too many requests; wait a moment.")
        if session.is_admin:
            return
        if control.action not in _SPEED_ACTIONS:
            raise RefusedError(f"Only an admin may use {control.action}.")
        if not session.player:
            raise RefusedError("A spectator can't pause the game or set its speed.")
        if not self._lobby.settings.players_set_speed:
            raise RefusedError("In this game only an admin may pause or set the speed.")

    def _act(self, session: Session, control: Control, now: float) -> Reply | None:
        """Returns the reply, unless that has to wait."""
        match control.action:
            case "status":
                return Reply(control.request, True, "", self._status.for_host())
            case "save":
                self._save(session, control.request, now)
                return None
            case "rewind" if control.argument.strip().lower() == "cancel":
                text = self._rewinds.cancel()
            case "rewind":
                self._rewinds.begin(control.argument, session.name, now, (session, control.request))
                return None
            case "reload":
                self._outbox.add(Reload(session.connection, control.request))
                return None
            case "pause":
                text = self._set_speed(session, 0)
            case "resume":
                text = self._set_speed(session, self._clock.speed)
            case "speed":
                if control.argument not in _SPEEDS:
                    raise RefusedError(f"The speed must be 0 to {_SPEEDS[-1]}, not {control.argument!r:.40}.")
                text = self._set_speed(session, int(control.argument))
            case "kick":
                text = self._kick(control.argument, now)
            case "ban":
                text = self.ban(control.argument, now)
            case "unban":
                text = self._unban(control.argument.strip())
            case "say":
                self._say("", control.argument)
                text = "Said."
            case "stop":
                self._outbox.add(Stop())
                text = "Stopping."
            case unknown:
                _refuse_unknown(unknown)
        return Reply(control.request, True, text)

    def _say(self, name: str, text: str) -> None:
        logger.info("%s says: %s", name or "The host", printable(text))
        self._lobby.broadcast(Said(name, text))

    def _set_speed(self, session: Session, speed: int) -> str:
        self._clock.set_speed(speed, session.name)
        logger.info("The speed was set to %d by %s.", speed, session.name)
        if speed and self._clock.pauses:
            return f"Speed {speed}, but still paused: {'; '.join(self._clock.pauses.values())}."
        return f"Running at speed {speed}." if speed else "Paused."

    def _save(self, session: Session, request: int, now: float) -> None:
        if not self._commit_policy.has_save:
            raise RefusedError("This game has no save file.")
        if reason := self._commit_policy.hold_reason():
            raise RefusedError(f"Nothing was saved: {reason}.")
        if self._commit_policy.is_suspended:
            raise RefusedError("Nothing was saved: a rewind is being written.")
        if len(self._awaited_saves) >= _MAX_AWAITED_SAVES:
            raise RefusedError("Earlier saves are still being written.")
        self._awaited_saves.append((self._commit_policy.request_save(now), session, request))

    def _kick(self, name: str, now: float) -> str:
        target = self._lobby.clients.get(name_key(name))
        if target is None:
            raise RefusedError(f"Nobody named '{_shown(name)}' is connected.")
        self._remove_client(target, "kicked", now)
        return f"Kicked {target.name}."

    def ban(self, name: str, now: float) -> str:
        """Raises RefusedError."""
        name = checked_name(name)
        others = self._lobby.ban(name)
        if target := self._lobby.clients.get(name_key(name)):
            self._remove_client(target, "banned", now)
        if others:
            return f"Banned {name}. Still connected from that install, but unable to come back: {', '.join(others)}."
        if not any(ban.token_digest for ban in self._lobby.bans if name_key(ban.name) == name_key(name)):
            return f"Banned {name}. No player has that name, so only the name is refused. Check its spelling."
        return f"Banned {name}."

    def _remove_client(self, target: Session, verb: str, now: float) -> None:
        if target.player:
            target.player.discard_waiting()
        self._lobby.disconnect(target, f"An admin {verb} you from the game.", now)
        self._lobby.announce(f"{target.name} was {verb}.")

    def _unban(self, name: str) -> str:
        kept = tuple(ban for ban in self._lobby.bans if name_key(ban.name) != name_key(name))
        if kept == self._lobby.bans:
            raise RefusedError(f"{_shown(name)} isn't banned.")
        self._lobby.bans = kept
        return f"Unbanned {_shown(name)}."


def _refuse_unknown(action: Never) -> NoReturn:
    """Its type makes the type checker demand a case for every action."""
    raise RefusedError(f"There is no action {action!r}.")


def _shown(name: str) -> str:
    return printable(name[: 2 * MAX_NAME_LENGTH])
