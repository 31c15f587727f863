import os
import signal

import pytest

from tests.support.processes import WALKERS
from tests.support.walkers import Walkers
from tickwright_client.bot.drill import corrupt_next_tick
from tickwright_simulation.stepper import Stepper

AGREED_TICKS = int(os.environ.get("AGREED_TICKS", 1000))
"""For the long run: AGREED_TICKS=50000 ./run test -k three_bot"""


def playing(server):
    return [client for client in server.status()["clients"] if not client["joining"]]


@pytest.mark.slow
def test_three_bot_processes_one_of_them_late_agree_with_a_colony_server(processes):
    server = processes.serve("--speed", "4")
    bots = [processes.start("bot", server.url, "--json") for _ in range(2)]
    server.wait_for(lambda: len(playing(server)) == 2 and server.status()["commands"], "two bots played")
    bots.append(processes.start("bot", server.url, "--json"))
    server.wait_for(lambda: len(playing(server)) == 3, "the third bot joined")
    joined_at = server.status()["tick"]
    server.wait_for(lambda: server.status()["tick"] > joined_at + AGREED_TICKS + 900, "enough ticks")
    assert [bot.stop() for bot in bots] == [0, 0, 0]

    reports, status = [report for bot in bots for report in bot.json_lines()], server.status()
    assert len({report["name"] for report in reports}) == 3
    assert all(report["verified_ticks"] >= AGREED_TICKS and report["desyncs"] == 0 for report in reports)
    assert sum(report["commands_accepted"] for report in reports) == status["commands"]
    assert status["desyncs"] == 0


@pytest.mark.slow
def test_spectators_are_numbered_send_nothing_and_end_on_the_servers_hash(processes):
    server = processes.serve(*WALKERS, "--speed", "0")
    bots = processes.run(
        "bot", server.url, *WALKERS, "--spectate", "--count", "3", "--name", "eye", "--seconds", "1", "--json"
    )
    status = server.status()
    assert [(report["name"], report["tick"], report["hash"]) for report in bots.json_lines()] == [
        (f"eye-{number}", status["tick"], status["hash"]) for number in (1, 2, 3)
    ]
    assert (bots.returncode, status["commands"]) == (0, 0)


def test_the_drill_is_detected_named_and_repaired(processes):
    server = processes.serve(*WALKERS)
    bot = processes.start("bot", server.url, *WALKERS, "--corrupt-after", "0.1", "--json")
    server.wait_for(lambda: "walkers" in server.stderr, "its report")
    bot.wait_for(lambda: playing(server), "it played again")
    bot.popen.send_signal(signal.SIGINT)
    assert bot.wait() == 0
    [report] = bot.json_lines()
    assert (report["desyncs"], report["repairs"], server.status()["desyncs"]) == (1, 1, 1)


def test_the_drill_shows_in_the_next_hash_even_if_every_tick_overwrites_the_state():
    healthy, drilled = Walkers(), Walkers()
    for simulation in (healthy, drilled):
        simulation.new_world()
        simulation.systems.add(
            "wipe", lambda simulation=simulation: [table.buffer.fill(0) for table in simulation.state]
        )
    corrupt_next_tick(drilled)
    assert Stepper(healthy).step() != Stepper(drilled).step()


@pytest.mark.slow
def test_a_bot_outlasts_a_crash_of_the_server(processes):
    server = processes.serve(*WALKERS)
    bot = processes.start("bot", server.url, *WALKERS, "--json")
    bot.wait_for(lambda: playing(server), "it joined")
    server.kill()
    server = processes.serve(*WALKERS, ports=server.ports)
    bot.wait_for(lambda: playing(server), "it came back")
    assert bot.stop() == 0
    [report] = bot.json_lines()
    assert (report["reconnects"], report["commands_accepted"]) == (1, server.status()["commands"])
