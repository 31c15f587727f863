import json
import subprocess
import sys

import pytest

from examples.snakes import Snakes
from tests.support.processes import ROOT, Processes
from tickwright.testing import Sandbox, run_with_faults

SNAKES = ("--simulation", "examples.snakes:Snakes")


def test_a_snake_cannot_turn_back():
    with Sandbox(Snakes) as sandbox:
        ada = sandbox.join("Ada")
        ada.network.delay_seconds = 0.15
        ada.send({"type": "steer", "heading": "east"})
        back = ada.send({"type": "steer", "heading": "west"})
        sandbox.run(5)
        sandbox.settle()
        assert back.refusal == "A snake can't turn back on itself."
        assert ada.simulation.entity_count() == 1


@pytest.mark.parametrize("seed", range(3))
def test_it_survives_faults(seed):
    run_with_faults(Snakes, seed)


@pytest.mark.slow
def test_it_gets_the_whole_engine_without_loading_the_colony(tmp_path):
    with Processes(tmp_path) as processes:
        flags = (*SNAKES, "--save", "snakes.save", "--set", "field_size=20")
        server = processes.serve(*flags, "--speed", "2", env={"PYTHONPROFILEIMPORTTIME": "1"})
        playing = processes.start("bot", server.url, *SNAKES, "--seconds", "4", "--corrupt-after", "1", "--json")
        capture = processes.run(
            "profile", server.monitor_url, "--target", "examples.snakes:Snakes.move", "--seconds", "1", "--json"
        )
        assert playing.wait() == 0
        [bot] = playing.json_lines()
        assert (bot["desyncs"], bot["repairs"], bot["commands_accepted"] > 0) == (1, 1, True)
        assert any("move" in row["name"] and row["calls"] for row in json.loads(capture.stdout)["rows"])
        assert "tickwright_desyncs_total 1" in server.get("/metrics")
        assert server.stop() == 0
        assert "tickwright_server" in server.stderr
        assert "numba" not in server.stderr
        assert "tickwright_colony" not in server.stderr

        replay = processes.run("replay", "snakes.save", *SNAKES, "--verify", "--to", bot["tick"], "--json")
        assert replay.json_lines()[-1]["hash"] == bot["hash"]
        assert processes.run("check", *SNAKES, "--ticks", "300").returncode == 0


def test_the_embedded_server_runs():
    ran = subprocess.run(
        [sys.executable, "-m", "examples.embedded_server"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "Steering east: done\nSteering west: A snake can't turn back on itself.\n" in ran.stdout
    assert "with 0 desyncs" in ran.stdout
