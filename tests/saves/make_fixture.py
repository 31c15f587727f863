"""Records a short game on a real server as a fixture: `python -m tests.saves.make_fixture NAME [SIMULATION]`.

A released fixture stands for the saves that people have, so it is never made again: add one under a new name.
"""

import asyncio
import json
import random
import sys
from pathlib import Path

from tests.flight.past import a_week, write_minutes
from tests.saves.recording import Recording
from tickwright import Client, GameSettings, MemoryTransport, NetworkManager
from tickwright.loading import SimulationFactory

FIXTURES = Path(__file__).parents[1] / "fixtures"


async def record(path, rules):
    def factory():
        simulation = rules()
        simulation.commands.describe_others(lambda command, player: f"ordered {command['type']}")
        return simulation

    transport, chooser = MemoryTransport(), random.Random(1)
    async with (
        NetworkManager(factory, transport, save=path, settings=GameSettings(speed=2, admin_token="fixture")) as manager,
        Client(factory, transport.client(), name="Ada", admin_token="fixture") as client,
    ):
        for action in ("resume", "save", "pause", "save", "resume", "pause"):
            await client.control(action)
            for _ in range(5):
                await client.send(client.simulation.random_command(chooser))
                await asyncio.sleep(0.1)
        await manager.rewind(manager.simulation.state.tick - 10)
        manager.ban("Eve")
        status = manager.status()
    expected = {key: status[key] for key in ("tick", "hash", "commands")}
    return expected | {"entities": manager.simulation.entity_count()}


def main(name, *target):
    path = FIXTURES / f"{name}.save"
    if path.exists():
        sys.exit(f"{path} exists already.")
    expected = asyncio.run(record(path, SimulationFactory(*target)))
    for copy in FIXTURES.glob(f"{path.name}.*"):
        copy.unlink()
    # The game was too short and calm to fill every part of a minute.
    save = Recording(path, SimulationFactory(*target)()).save
    write_minutes(save, [next(minute for minute in a_week(1_800_000_000) if minute.slow_ticks)])
    save.close()
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
