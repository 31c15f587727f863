"""Version 0.1 left these names to its users, so a program that has them for its own ends keeps working."""

from dataclasses import dataclass

import pytest

from tickwright import Client, GameSettings, NetworkManager, Simulation
from tickwright.testing import Sandbox


@dataclass
class Describe:
    pass


class Museum(Simulation):
    def __init__(self):
        super().__init__()
        self.players = self.state.add_table("players", 1, {"described": "int32", "ticks": "int32"})
        self.systems.add("emit", self.emit)
        self.commands.add("describe", Describe, apply=self.describe_command)

    def emit(self):
        self.players["ticks"] += 1

    def describe_command(self, command, player):
        self.players["described"] += 1


def test_a_game_s_own_methods_are_called_only_by_the_game():
    with Sandbox(Museum) as sandbox:
        ada = sandbox.join("Ada")
        ada.send({"type": "describe"})
        sandbox.run(2)
        sandbox.settle()
        world = ada.simulation
        assert (world.players["described"][0], world.players["ticks"][0]) == (1, world.state.tick)


@pytest.mark.parametrize("value", [{"rounds": 3}, ["localhost"], None, lambda self: {}, property(lambda self: 1 / 0)])
def test_a_game_s_own_host_defaults_set_nothing(value, caplog):
    assert NetworkManager(type("Museum", (Museum,), {"host_defaults": value})).settings == GameSettings()
    assert caplog.text.count("Museum.host_defaults is no mapping of the host's settings") == 1


@pytest.mark.parametrize("name", ["alpha", "events", "events_dropped", "feed", "presences", "name_of", "health"])
def test_a_client_takes_an_attribute_of_its_owner(name):
    client = Client(Museum, "ws://127.0.0.1:1")
    setattr(client, name, "mine")
    assert getattr(client, name) == "mine"
