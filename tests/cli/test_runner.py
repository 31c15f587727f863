"""Bots in this process, hurried so that they are amid their commands when they stop."""

import asyncio
import time

import pytest

from tests.support.walkers import Walkers
from tickwright import Client, GameSettings, NetworkManager, TickwrightError, WebSocketTransport
from tickwright.games import Strategy
from tickwright_client.bot import runner
from tickwright_client.bot.runner import Bot, run_bots
from tickwright_simulation.state.snapshot import decode_snapshot


@pytest.fixture(autouse=True)
def _hurried(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_COMMAND_SECONDS", (0, 0))
    monkeypatch.setattr(Strategy, "seconds_between_commands", (0, 0.02))
    monkeypatch.setattr(runner, "SETTLE_SECONDS", 30)


def play(count, speed, until, rules=Walkers, **options):
    """Returns the bots' reports and the server's status."""

    async def scenario():
        transport, stop = WebSocketTransport(port=0), asyncio.Event()
        async with NetworkManager(rules, transport, settings=GameSettings(speed=speed)) as manager:
            bots = [Bot(Client(rules, transport.url, name=f"bot-{number}"), **options) for number in range(count)]
            for bot in bots:
                bot.client.performance_data_event += lambda _: all(until(b.client) for b in bots) and stop.set()
            await run_bots(bots, stop, seconds=60)
            return [bot.report() for bot in bots], manager.status()

    return asyncio.run(scenario())


def test_bots_that_play_a_paused_game_all_end_on_the_servers_hash():
    reports, status = play(8, 0, lambda client: client.counters.commands_accepted >= 2)
    assert {report["hash"] for report in reports} == {status["hash"]}
    assert sum(report["commands_accepted"] for report in reports) == status["commands"]


def test_a_bot_that_stops_as_it_diverges_is_repaired_first(monkeypatch):
    def decode_slowly(data):
        time.sleep(0.1)
        return decode_snapshot(data)

    monkeypatch.setattr("tickwright_client.shell.decode_snapshot", decode_slowly)
    [report], _ = play(1, 1, lambda client: client.counters.desyncs, plays=False, corrupt_after_seconds=0)
    assert (report["desyncs"], report["repairs"]) == (1, 1)


def test_a_drill_that_no_tick_followed_says_so(caplog):
    [report], status = play(1, 0, lambda client: client.has_world, corrupt_after_seconds=0)
    assert (report["desyncs"], report["hash"]) == (0, status["hash"])
    assert "bot-0 left without a desync" in caplog.text


def test_rules_that_raise_in_random_command_give_a_sentence():
    class Faulty(Walkers):
        def random_command(self, chooser):
            raise KeyError("walker")

    with pytest.raises(TickwrightError, match=r"Choosing a command raised KeyError: 'walker' in .*test_runner.py"):
        play(1, 1, lambda client: False, Faulty)


def test_a_bot_skips_the_commands_that_only_the_server_may_issue():
    class MostlyShedding(Walkers):
        def random_command(self, chooser, player):
            return {"type": "shed"} if chooser.randrange(3) else {"type": f"of {player}"}

        def validate(self, command, player):
            return None if command["type"] == f"of {player}" else "It is somebody else's."

        def apply(self, command, player):
            pass

    reports, _ = play(2, 0, lambda client: client.counters.commands_accepted >= 5, MostlyShedding)
    assert [report["commands_refused"] for report in reports] == [0, 0]
