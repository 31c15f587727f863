"""The route /lag: the flight recorder's report on a range of time, cut down to what a page can show."""

import heapq
import math
import sqlite3
import time

import msgspec

from tickwright_proto.errors import TickwrightError
from tickwright_proto.when import parse_when
from tickwright_server.flight.report import Episode, LagReport, find_in_history, lag_report, spikes_in
from tickwright_server.monitor.routes import Query, Reply, Routes
from tickwright_server.monitor.save_reading import SaveReading, unhurried
from tickwright_server.saves.minutes import read_minutes

MAX_EPISODES = 200
MAX_GAPS = 500
MAX_STEPS = 360

_STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440)


class Mark(msgspec.Struct, frozen=True):
    """Trouble within one step of the chart. Unlike the list of episodes, the marks are complete."""

    start: float
    end: float
    is_server: bool
    felt: bool


class LagPage(msgspec.Struct):
    report: LagReport
    marks: list[Mark]
    episode_count: int
    felt_count: int
    minor_count: int


def add_lag_route(routes: Routes, save: SaveReading) -> None:
    async def answer(query: Query) -> Reply:
        now = time.time()
        start = parse_when(query.get("since", "24h"), now).unix
        end = min(parse_when(query["until"], now).unix, now) if "until" in query else now
        if start >= end:
            raise TickwrightError("The range must start before it ends, and before now.")
        page = await save.run(lambda connection: _page(connection, start, end, with_minor=query.get("all") == "1"))
        return Reply(msgspec.json.encode(page), "application/json")

    routes.get("/lag", answer)


def _page(connection: sqlite3.Connection, start: float, end: float, *, with_minor: bool) -> LagPage:
    least_minutes = math.ceil((end - start) / 60 / MAX_STEPS)
    step_seconds = 60 * next((minutes for minutes in _STEP_MINUTES if minutes >= least_minutes), least_minutes)
    report = lag_report(unhurried(read_minutes(connection)), start, end, step_seconds)
    minor_count = sum(episode.minor for episode in report.episodes)
    episodes = [episode for episode in report.episodes if with_minor or not episode.minor]
    report.episodes = heapq.nlargest(MAX_EPISODES, episodes, lambda one: (one.felt, not one.minor, one.seconds))
    report.gaps = heapq.nlargest(MAX_GAPS, report.gaps, lambda gap: gap.end - gap.start)
    find_in_history(connection, unhurried(spikes_in(report)))
    felt_count = sum(episode.felt for episode in episodes)
    return LagPage(report, _marks(episodes, step_seconds), len(episodes), felt_count, minor_count)


def _marks(episodes: list[Episode], step_seconds: int) -> list[Mark]:
    """Episodes that begin in the same step become one mark."""
    marks: dict[tuple[float, bool, bool], Mark] = {}
    for episode in unhurried(episodes):
        key = (episode.start // step_seconds, not episode.who, episode.felt)
        first = marks.get(key) or episode
        marks[key] = Mark(first.start, max(first.end, episode.end), not episode.who, episode.felt)
    return sorted(marks.values(), key=lambda mark: mark.felt)
