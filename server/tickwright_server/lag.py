"""What the game adds to the verdict on lag, and the log's lines about lag that players felt."""

import logging
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from tickwright_profiler.analyzer.verdict import CURRENT_SECONDS, LISTED_CLIENTS, Circumstances, Trouble
from tickwright_profiler.tracing.run_clock import SCHEDULER_STATS, RunClock
from tickwright_proto.text import printable
from tickwright_server.clients.health import ClientHealth
from tickwright_server.clients.session import Stage
from tickwright_server.game.game import Game
from tickwright_server.pacing.clock import Pause
from tickwright_simulation.stepper import Stepper

CHECK_SECONDS = 1.0

_CHECKS_TO_BEGIN = 2
_CHECKS_WITHOUT_A_CAUSE = 5
"""A player is often seen to be behind a moment before the cause is known."""
_QUIET_SECONDS = 5.0
_QUIET_SECONDS_AFTER_SPIKES = 60.0
"""Spikes that come every few seconds are one trouble, not many."""
_WAIT_SAMPLE_SECONDS = 0.4
_WAIT_SECONDS = 2.0
"""As long as the verdict's load covers."""

logger = logging.getLogger("tickwright.stats")


class CpuWait:
    """How much of the time the calling thread is ready to run but has no CPU. Only Linux tells."""

    def __init__(self, scheduler_stats: Path = SCHEDULER_STATS) -> None:
        self._stats = scheduler_stats
        self._samples: deque[tuple[float, float]] = deque()

    def share(self, now: float) -> float:
        """Of about the last two seconds; 0 unless it was also asked back then."""
        samples = self._samples
        if not samples or now - samples[-1][0] >= _WAIT_SAMPLE_SECONDS:
            with closing(RunClock(self._stats)) as clock:
                if not clock.knows_waits:
                    return 0.0
                samples.append((now, clock.waited_ns() / 1e9))
        while len(samples) > 1 and (now - samples[1][0] >= _WAIT_SECONDS or now - samples[0][0] > 3 * _WAIT_SECONDS):
            samples.popleft()
        (began_at, before), (ended_at, after) = samples[0], samples[-1]
        return min(max((after - before) / (ended_at - began_at), 0.0), 1.0) if len(samples) > 1 else 0.0


def circumstances_of(game: Game, stepper: Stepper, now: float, waiting_share: float = 0.0) -> Circumstances:
    clock, health, simulation = game.clock, game.health, stepper.simulation
    troubled, troubled_count = health.troubled(LISTED_CLIENTS)
    troubles = [_trouble_of(client, clock.chosen_rate) for client in troubled]
    name, diverged_at = game.sync.last_desync
    if now - diverged_at < CURRENT_SECONDS:
        is_player = any(session.name == name and session.player for session in health.sessions)
        troubles.insert(0, Trouble("desync", name, "", f"{name}'s game diverged from the server's.", is_player))
    mods = {mod.name for mod in simulation.mods}
    return Circumstances(
        is_recording=stepper.recording,
        has_players=any(session.player and session.stage is Stage.PLAYING for session in health.sessions),
        pauses=[reason for kind, reason in clock.pauses.items() if kind is not Pause.SAVE],
        save_problem=clock.pauses.get(Pause.SAVE),
        slowing_for=clock.slowing_for,
        speed_factor=clock.speed_factor,
        clients=troubles,
        more_clients=troubled_count - len(troubled),
        mods_of_systems={system: owner for system, owner in simulation.systems.owners.items() if owner in mods},
        waiting_share=waiting_share,
    )


def _trouble_of(client: ClientHealth, ticks_per_second: int) -> Trouble:
    is_player = client.role == "player"
    who = client.name if is_player else f"The spectator {client.name}"
    behind = f"{client.lag_ticks:,} ticks behind"
    match client.trouble:
        case None:
            text = f"{who} is {behind}, which is {client.lag_ticks / ticks_per_second:.0f} s."
        case "silent":
            text = f"{who} has been {client.cause}{f', and is {behind}' if client.lag_ticks else ''}."
        case _:
            text = f"{who} lags because of {client.cause}."
    where = (client.slowest_system or "") if client.trouble == "machine" else ""
    return Trouble(client.trouble or "behind", client.name, where, text, is_player and not client.hidden)


@dataclass
class _Episode:
    trouble: Trouble
    began_at: float
    seen_at: float
    checks: int = 0
    logged_kinds: set[str] = field(default_factory=set)


class LagLog:
    """Warns once when a trouble that players feel begins, and says when it has ended."""

    def __init__(self) -> None:
        self._episodes: dict[tuple[str, str], _Episode] = {}

    def check(self, troubles: Iterable[Trouble], now: float) -> None:
        """Call every `CHECK_SECONDS`."""
        # A desync has its own warning.
        for trouble in (one for one in troubles if one.felt and one.kind != "desync"):
            key: tuple[str, str] = (trouble.who, "" if trouble.who else trouble.kind)
            episode = self._episodes.setdefault(key, _Episode(trouble, now, now))
            episode.trouble, episode.seen_at, episode.checks = trouble, now, episode.checks + 1
            # "behind" names no cause, so it adds nothing to an earlier warning.
            is_news = not episode.logged_kinds or trouble.kind not in {*episode.logged_kinds, "behind"}
            checks = _CHECKS_WITHOUT_A_CAUSE if trouble.kind == "behind" else _CHECKS_TO_BEGIN
            if is_news and episode.checks >= checks:
                episode.logged_kinds.add(trouble.kind)
                logger.warning("Lag: %s", printable(trouble.text))
        for key, episode in list(self._episodes.items()):
            quiet_seconds = _QUIET_SECONDS_AFTER_SPIKES if episode.trouble.kind == "spikes" else _QUIET_SECONDS
            if not episode.logged_kinds and episode.seen_at < now:
                del self._episodes[key]
            elif now - episode.seen_at >= quiet_seconds:
                del self._episodes[key]
                _log_end(episode, now)


def _log_end(episode: _Episode, now: float) -> None:
    trouble, quiet_seconds = episode.trouble, now - episode.seen_at
    if trouble.kind == "spikes":
        logger.info("Lag ended: players have felt no spike for %.0f s.", quiet_seconds)
        return
    subject = {"load": "the server's load", "save": "the wait for the save"}.get(trouble.kind)
    seconds = episode.seen_at - episode.began_at + CHECK_SECONDS
    logger.info("Lag ended: %s lasted about %.0f s.", subject or f"{printable(trouble.who)}'s trouble", seconds)
