"""Says whether a game lags and why, from what the server measured and what it knows of its pauses and clients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import msgspec

from tickwright_proto.words import per_second

HEAVY_LOAD = 0.8
"""The share of a core above which the game has no room left to catch up."""
FELT_MS = 100
"""Players don't notice a shorter hold-up."""
CURRENT_SECONDS = 4
"""A hold-up counts as a trouble for this long, and afterwards is mentioned as an earlier one."""
LISTED_CLIENTS = 64
ANALYZER = "the analyzer"
ELSEWHERE = "other work on the machine"

_SHORT_SHARE = 0.9
_SLOWED_SHARE = 0.95
_NOTABLE_SHARE = 0.05
_LOAD_THAT_EXPLAINS_A_SHORTFALL = 0.6
_BUSY_MACHINE_SHARE = 0.25
_NAMED_CLIENTS = 5
_MAX_NAME_LENGTH = 80

Kind: TypeAlias = Literal["save", "load", "spikes", "machine", "link", "silent", "behind", "desync"]


class Trouble(msgspec.Struct, frozen=True):
    kind: Kind
    who: str
    """A client's name, or "" for the server."""
    where: str
    """The system or other work that takes the time, if that is known."""
    text: str
    """In whole sentences. Its figures change from second to second."""
    felt: bool
    """Whether a player could notice it. Nothing is felt in a game without players."""


class Pace(msgspec.Struct, frozen=True):
    """The figures that the verdict rests on, for whatever is shown beside it."""

    rate: float
    target_rate: int
    tick_ms: float
    parts_ms: dict[str, float]
    is_short: bool
    """Whether one of the troubles keeps the rate below its target."""


class Verdict(msgspec.Struct):
    trouble: Literal["none", "spikes", "steady"]
    where: str
    text: str
    """The sentences of `named_troubles`, and then the notes."""
    troubles: list[Trouble] = []
    """The server's first, and then those of at most 64 clients."""
    notes: list[str] = []
    """Sentences about what is no trouble: a pause, the load, a raised target, an earlier hold-up."""
    pace: Pace | None = None
    """None unless ticks are running and recorded."""


@dataclass(frozen=True)
class Circumstances:
    """What the records don't tell."""

    is_recording: bool = True
    has_players: bool = False
    pauses: Sequence[str] = ()
    """The reasons, other than `save_problem`."""
    save_problem: str | None = None
    slowing_for: str | None = None
    speed_factor: int = 1
    clients: Sequence[Trouble] = ()
    """The most important first."""
    more_clients: int = 0
    """How many are in trouble besides those."""
    mods_of_systems: Mapping[str, str] = field(default_factory=dict)
    waiting_share: float = 0.0
    """Of the last seconds, in which the game was ready to run but had no CPU. It is 0 if that isn't known."""


@dataclass(frozen=True)
class HoldUp:
    where: str
    duration_ms: float
    tick: int
    is_tick: bool
    seconds_ago: float
    count: int
    """Of all the hold-ups that this is the worst of."""
    is_scattered: bool
    """Whether they are of like length and fall in many places, as when the server's process is interrupted."""

    @property
    def cause(self) -> str:
        return ELSEWHERE if self.is_scattered else self.where


@dataclass(frozen=True)
class Load:
    """The last seconds of play at one target rate."""

    rate: float
    target_rate: int
    paced_rate: int
    expected_rate: float
    """The lowest paced rate, or 0 if the time is too short to judge."""
    tick_ms: float
    parts_ms: dict[str, float]
    usual_tick_ms: float
    """Without spikes, like `core_shares`."""
    core_shares: dict[str, float]
    """What each part of a tick, and each kind of other work, needs at the target rate."""
    dropped_share: float
    """Of the wall time, like the next two: what the game lost, what hold-ups took, and by what frames came late."""
    held_up_share: float
    late_share: float
    is_shedding: bool

    @property
    def total(self) -> float:
        return sum(self.core_shares.values())

    @property
    def where(self) -> str:
        return max(self.core_shares, key=self.core_shares.__getitem__)

    @property
    def is_short(self) -> bool:
        return self.rate < _SHORT_SHARE * self.expected_rate

    @property
    def is_slowed(self) -> bool:
        return self.paced_rate < _SLOWED_SHARE * self.target_rate


def verdict_of(load: Load | None, current: HoldUp | None, earlier: HoldUp | None, game: Circumstances) -> Verdict:
    is_paused = bool(game.pauses or game.save_problem)
    if not game.is_recording:
        load = current = earlier = None
    running = None if is_paused else load
    server = _server_troubles(running, current, game) if running else []
    clients = _client_troubles(running, game)
    troubles = [*server, *clients[:LISTED_CLIENTS]]
    if game.save_problem:
        troubles.insert(0, Trouble("save", "", "the save", f"Paused, because {game.save_problem}.", game.has_players))

    notes = []
    if others := len(clients[_NAMED_CLIENTS:]) + game.more_clients:
        notes.append(f"{others:,} more {'client has' if others == 1 else 'clients have'} trouble.")
    if game.pauses:
        notes.append(f"{'Also paused' if game.save_problem else 'Paused'}: {'; '.join(game.pauses)}.")
    if not game.is_recording:
        notes.append("The server's own lag isn't measured, because profiler_enabled is off.")
    elif running:
        notes += _running_notes(running, troubles, game)
    elif load and load.total >= HEAVY_LOAD:
        notes.append(f"Before the pause, {_need(load)}, and {_largest_part(load, game)}.")
    elif not load and not is_paused:
        notes.append("No tick has been recorded yet.")
    kinds = {trouble.kind for trouble in server}
    has_worse = "load" in kinds or any(client.felt for client in game.clients)
    if earlier and "spikes" not in kinds and (not has_worse or earlier.duration_ms >= FELT_MS):
        notes.append(f"Earlier, {_ago(earlier.seconds_ago)}, {_clause(earlier, game)}.")

    text = " ".join([*(trouble.text for trouble in named_troubles(troubles)), *notes])
    pace = _pace(running, troubles) if running else None
    # What a client says of itself mustn't hide the server's spikes, unless the game is slowed for it.
    counted = [trouble for trouble in troubles if trouble.felt or not trouble.who]
    if not counted:
        return Verdict("none", "", text, troubles, notes, pace)
    slowing_for = game.slowing_for if running and running.is_slowed else None
    first = next((one for one in counted if one.kind != "spikes" and one.who in ("", slowing_for)), counted[0])
    where = "a player" if first.who else first.where
    return Verdict("spikes" if first.kind == "spikes" else "steady", where, text, troubles, notes, pace)


def named_troubles(troubles: list[Trouble]) -> list[Trouble]:
    """Those that there is room to show. One of the verdict's notes counts the rest."""
    return troubles[: sum(not trouble.who for trouble in troubles) + _NAMED_CLIENTS]


def _server_troubles(load: Load, hold_up: HoldUp | None, game: Circumstances) -> list[Trouble]:
    troubles = []
    shortfall = f" The game runs at {per_second(load.rate, 'tick')}." if load.is_short else ""
    is_felt = game.has_players and load.is_short
    is_busy = game.waiting_share >= _BUSY_MACHINE_SHARE
    waits = f"the server waits for a CPU {game.waiting_share:.0%} of the time"
    # The waits fall inside the ticks too, and lengthen whatever system runs the longest.
    own_need = load.total * (1 - game.waiting_share)
    doubt = f" That may be {ELSEWHERE}: {waits}." if is_busy else ""
    is_heavy = load.total >= (_LOAD_THAT_EXPLAINS_A_SHORTFALL if load.is_short else HEAVY_LOAD)
    # The game may be slowed for a player even more than this load would slow it.
    is_load_felt = is_felt or (game.has_players and load.total > 1)
    if is_heavy and is_busy and own_need < _LOAD_THAT_EXPLAINS_A_SHORTFALL:
        text = f"Steady load from {ELSEWHERE}: {waits}, and needs only about {own_need:.0%} of a core.{shortfall}"
        troubles.append(Trouble("load", "", ELSEWHERE, text, is_load_felt))
    elif is_heavy:
        text = f"Steady load: {_need(load)}, and {_largest_part(load, game)}.{shortfall}"
        if is_busy:
            text += f" Without {ELSEWHERE} it would need about {own_need:.0%}: {waits}."
        troubles.append(Trouble("load", "", load.where, text, is_load_felt))
    elif load.is_short and load.late_share > max(2 * load.held_up_share, _NOTABLE_SHARE):
        text = f"Steady load from {ELSEWHERE}: only {load.total:.0%} of a core is needed, but isn't free.{shortfall}"
        troubles.append(Trouble("load", "", ELSEWHERE, text, is_felt))
    elif load.is_short and load.dropped_share > max(2 * load.held_up_share, _NOTABLE_SHARE):
        average = f"On average {_need(load)}, and {_largest_part(load, game)}"
        text = f"Uneven load: at times the ticks don't fit their frames. {average}.{shortfall}"
        troubles.append(Trouble("load", "", load.where, text + doubt, is_felt))
    if hold_up:
        is_long = hold_up.duration_ms >= FELT_MS
        is_spike_felt = is_felt or (is_long and game.has_players)
        # A hold-up that nobody felt would lead the host away from the player who does lag.
        if not troubles and (is_spike_felt or not any(client.felt for client in game.clients)):
            text = f"Spikes, not steady load: {_clause(hold_up, game)}.{shortfall}"
            text += "" if hold_up.cause == ELSEWHERE else doubt
            troubles.append(Trouble("spikes", "", hold_up.cause, text, is_spike_felt))
        elif is_long:
            text = f"Spikes as well: {_clause(hold_up, game)}."
            troubles.append(Trouble("spikes", "", hold_up.cause, text, game.has_players))
    return troubles


def _client_troubles(load: Load | None, game: Circumstances) -> list[Trouble]:
    """The player for whom the game is slowed comes first, since everyone feels that."""
    if not (load and load.is_slowed and game.slowing_for):
        return list(game.clients)
    name, paced = game.slowing_for, load.paced_rate
    rate = f"{paced:,} ticks" if paced > 1 else f"under {'2 ticks' if paced else '1 tick'}"
    # A server that can't reach even the slowed rate has given its own.
    slowed = f"The game {'also waits' if load.is_short else f'is slowed to {rate} a second'} for {name}"
    own = next((trouble for trouble in game.clients if trouble.who == name), None)
    if own and own.kind != "behind":
        first = msgspec.structs.replace(own, text=f"{slowed}. {own.text}", felt=True)
    else:
        first = Trouble("behind", name, "", f"{slowed}, who can't keep up.", True)
    return [first, *(trouble for trouble in game.clients if trouble is not own)]


def _running_notes(load: Load, troubles: list[Trouble], game: Circumstances) -> list[str]:
    notes = []
    if not troubles:
        notes.append(f"No lag: {_need(load)}.")
    elif all(trouble.kind != "load" for trouble in troubles):
        notes.append(f"{'Otherwise' if troubles[-1].kind == 'spikes' else 'On the server,'} {_need(load)}.")
    if load.is_slowed and not game.slowing_for:
        notes.append("The game is getting back to full speed.")
    if game.speed_factor > 1:
        times = "doubled" if game.speed_factor == 2 else f"{game.speed_factor} times the usual"
        notes.append(f"The target is {times} just now, because the game's rules ask for that (speed_factor).")
    if load.is_shedding:
        notes.append("The rules have been told to shed load.")
    return notes


def _pace(load: Load, troubles: list[Trouble]) -> Pace:
    by_server = load.is_short and any(trouble.kind in ("load", "spikes") for trouble in troubles)
    by_player = load.is_slowed and any(trouble.who for trouble in troubles)
    return Pace(load.rate, load.target_rate, load.tick_ms, load.parts_ms, by_server or by_player)


def _need(load: Load) -> str:
    demand = "1 tick a second needs" if load.target_rate == 1 else f"{load.target_rate:,} ticks a second need"
    # Otherwise it would seem to contradict the mean tick that is shown beside it.
    aside = " between spikes" if load.usual_tick_ms < _SHORT_SHARE * load.tick_ms else ""
    return f"{demand} {load.total:.0%} of a core, at {load.usual_tick_ms:.2f} ms a tick{aside}"


def _largest_part(load: Load, game: Circumstances) -> str:
    return f"{load.core_shares[load.where] / (load.total or 1):.0%} of it is in {_named(load.where, game)}"


def _clause(hold_up: HoldUp, game: Circumstances) -> str:
    ms = hold_up.duration_ms
    length = f"{ms:.0f} ms" if ms < 9999.5 else f"{ms / 1000:.0f} s"
    others = f", the worst of {hold_up.count:,} spikes" if hold_up.count > 1 else ""
    if hold_up.is_scattered:
        return f"{hold_up.count:,} hold-ups of up to {length} fell in many places, which points to {ELSEWHERE}"
    if hold_up.is_tick:
        return f"tick {hold_up.tick} took {length}, mostly in {_named(hold_up.where, game)}{others}"
    return f"{hold_up.where} held the game for {length} at tick {hold_up.tick}{others}"


def _named(part: str, game: Circumstances) -> str:
    name, mod = part[:_MAX_NAME_LENGTH], game.mods_of_systems.get(part)
    return f"{name} (mod {mod[:_MAX_NAME_LENGTH]})" if mod else name


def _ago(seconds: float) -> str:
    return f"{seconds:.0f} s ago" if seconds < 120 else f"{seconds / 60:,.0f} minutes ago"
