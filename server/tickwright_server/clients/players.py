"""The players that a game knows. A player outlives its connections and the server's restarts."""

from collections import Counter, deque
from collections.abc import Iterable

from msgspec.structs import replace

from tickwright_proto.messages import Submit
from tickwright_proto.transport import Connection
from tickwright_server.clients import limits
from tickwright_server.clients.auth import name_key
from tickwright_server.clients.limits import TokenBucket
from tickwright_server.saves.journal import PlayerRecord

_REMEMBERED_INSTANCES = 8


class Player:
    def __init__(self, record: PlayerRecord, rate_limit: TokenBucket) -> None:
        self.record = record
        """What the save holds of the player. Change it through `PlayerRegistry.update`."""
        self.waiting: deque[Submit] = deque()
        """Its commands that are queued, but not yet applied or refused."""
        self.rate_limit = rate_limit
        self.connection: Connection | None = None
        self.sees_abandoned = False
        """As that of its latest session."""

    @property
    def install_digest(self) -> str:
        return self.record.install_digest or self.record.token_digest

    def discard_waiting(self) -> None:
        self.waiting.clear()


class PlayerRegistry:
    def __init__(self, records: Iterable[PlayerRecord], players_seen: int, command_rate: int, now: float) -> None:
        self.players_seen = players_seen
        self._command_rate = command_rate
        self._by_token = {record.token_digest: self._player_from(record, now) for record in records}
        self._installs = Counter(player.install_digest for player in self._by_token.values())
        self._changed: dict[int, Player] = {}
        self._forgotten: list[int] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._changed)

    def admit(self, token_digest: str, install_digest: str, name: str, instance: str, now: float) -> Player:
        """The player who holds this token, or a new one."""
        player = self._by_token.pop(token_digest, None)
        if player is None:
            self._make_room()
            self.players_seen += 1
            player = self._player_from(PlayerRecord(self.players_seen, name, token_digest), now)
        else:
            self._installs[player.install_digest] -= 1
        self._installs[install_digest] += 1
        # Put last, so that whoever has been away longest is first.
        self._by_token[token_digest] = player
        if instance != player.record.instance:
            earlier = (*player.record.earlier_instances, player.record.instance)[-_REMEMBERED_INSTANCES:]
            player.record = replace(player.record, instance=instance, earlier_instances=earlier)
        self.update(player, replace(player.record, name=name, install_digest=install_digest))
        return player

    def knows_install(self, install_digest: str) -> bool:
        return self._installs[install_digest] > 0

    def last_install_named(self, name: str) -> str:
        """That of the latest player to have this name, or "" if there was none."""
        key, players = name_key(name), reversed(self._by_token.values())
        return next((player.install_digest for player in players if name_key(player.record.name) == key), "")

    def set_command_rate(self, rate: int) -> None:
        self._command_rate = rate
        for player in self._by_token.values():
            player.rate_limit.set_rate(rate)

    def remembered(self) -> Iterable[Player]:
        return self._by_token.values()

    def was_taken_over(self, token_digest: str, instance: str) -> bool:
        """Whether another client has used this token since this one did."""
        player = self._by_token.get(token_digest)
        return bool(player and instance and instance in player.record.earlier_instances)

    def update(self, player: Player, record: PlayerRecord) -> None:
        """Replace the player's record, and have the next commit save it."""
        player.record = record
        self._changed[record.player] = player

    def take_changes(self) -> tuple[tuple[PlayerRecord, ...], tuple[int, ...]]:
        """The records that changed and the players who were forgotten, since the last call."""
        changes = tuple(player.record for player in self._changed.values()), tuple(self._forgotten)
        self._changed, self._forgotten = {}, []
        return changes

    def _player_from(self, record: PlayerRecord, now: float) -> Player:
        return Player(record, TokenBucket(self._command_rate, limits.COMMAND_BURST, now))

    def _make_room(self) -> None:
        if len(self._by_token) < limits.MAX_REMEMBERED_PLAYERS:
            return
        absent = next(player for player in self._by_token.values() if player.connection is None)
        del self._by_token[absent.record.token_digest]
        self._installs -= Counter([absent.install_digest])
        absent.discard_waiting()
        self._changed.pop(absent.record.player, None)
        self._forgotten.append(absent.record.player)
