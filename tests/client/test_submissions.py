"""A command with a receipt is applied once, and its future is done only when the replica shows it."""

import asyncio
import shutil

import pytest

from tests.support.peers import push
from tests.support.waiting import until
from tests.support.walkers import Walkers
from tickwright import Client, GameSettings, MemoryTransport, NetworkManager, Phase, TickwrightError
from tickwright.testing import Sandbox
from tickwright_server.game.delivery import CommandDelivery
from tickwright_server.replication.broadcast import Broadcaster


def pushes(simulation):
    return int(simulation.walkers["pushes"].sum())


@pytest.fixture(params=[1, 0], ids=["running", "paused"])
def sandbox(request):
    with Sandbox(Walkers, settings=GameSettings(speed=request.param)) as sandbox:
        yield sandbox


@pytest.fixture
def client(sandbox):
    client = sandbox.join("a")
    sandbox.run(2)
    return client


def receipted(sandbox, client):
    submission = client.send(push())
    sandbox.run_until(lambda: submission.settled)
    return submission


OUTAGES = {
    "stalled link": lambda sandbox, client: client.network.stall(11),
    "link stalled beyond the limit on silence": lambda sandbox, client: client.network.stall(40),
    "frozen client": lambda sandbox, client: client.freeze(11),
    "frozen server": lambda sandbox, client: (sandbox.server.freeze(11), sandbox.run(10.5)),
    "slow link": lambda sandbox, client: setattr(client.network, "delay_seconds", 11),
}


@pytest.mark.slow
@pytest.mark.parametrize("outage", OUTAGES)
def test_a_command_survives_a_power_cut_that_the_client_hears_of_late(sandbox, client, outage):
    sandbox.run(0.5)
    receipted(sandbox, client)
    OUTAGES[outage](sandbox, client)
    sandbox.run(0.6)
    sandbox.server.crash(power_cut=True)
    sandbox.server.start()
    client.network.delay_seconds = 0
    sandbox.run(45)
    sandbox.settle()
    assert pushes(sandbox.server.simulation) == 1


def test_a_burst_of_news_does_not_age_a_command(sandbox, client):
    receipted(sandbox, client)
    for speed in (1, 2) * 8:
        client.control("speed", speed)
        sandbox.run(0.04)
    sandbox.server.crash(power_cut=True)
    sandbox.server.start()
    sandbox.run(1)
    assert pushes(sandbox.server.simulation) == 1


def back_up(sandbox, backup):
    sandbox.server.stop()
    shutil.copyfile(sandbox.server.save_path, backup)
    sandbox.server.start()


def restore(sandbox, backup):
    sandbox.server.stop()
    shutil.copyfile(backup, sandbox.server.save_path)
    sandbox.server.start()


def test_a_restored_backup_is_not_sent_old_commands(sandbox, client, tmp_path):
    back_up(sandbox, tmp_path / "backup")
    receipted(sandbox, client)
    sandbox.run(12)
    restore(sandbox, tmp_path / "backup")
    receipted(sandbox, client)
    sandbox.settle()
    assert pushes(sandbox.server.simulation) == 1


def test_a_command_is_lost_if_a_restored_backup_undoes_it_before_it_shows(tmp_path):
    with Sandbox(Walkers, settings=GameSettings(speed=4, slow_down_floor=1)) as sandbox:
        back_up(sandbox, tmp_path / "backup")
        client = sandbox.join("a")
        sandbox.run(0.5)
        # So slow that it never gets to the command, and deaf to the snapshots that would take it there.
        client.tick_seconds, client.run_off_loop = 0.2, lambda work: client.loop.create_future()
        sandbox.run(1)
        submission = receipted(sandbox, client)
        sandbox.run(13)
        restore(sandbox, tmp_path / "backup")
        sandbox.run(2)
        assert "gone back to a save" in submission.lost


@pytest.mark.parametrize("resumes", [True, False], ids=["resumed", "from a snapshot"])
@pytest.mark.parametrize("has_frame", [True, False], ids=["with its frame", "without"])
def test_a_receipt_that_is_sent_again_waits_for_its_command_and_no_longer(
    sandbox, client, monkeypatch, resumes, has_frame
):
    shown = []
    client.on_done = lambda submission: shown.append(pushes(client.simulation))
    with monkeypatch.context() as lossy:
        lossy.setattr(CommandDelivery, "send_receipts", lambda delivery, decisions: None)
        client.send(push())
        if not has_frame:
            client.drop_link(server_notices=False)
        sandbox.run(0.1)
    client.drop_link()
    if not resumes:
        monkeypatch.setattr(Broadcaster, "resend", lambda broadcaster, connection, missed: False)
    sandbox.run(2)
    assert shown == [1]


class Backlogged:
    """A client with a command that has its receipt, in a frame that it hasn't run."""

    async def __aenter__(self):
        transport = MemoryTransport()
        self.manager = NetworkManager(Walkers, transport)
        self.client = Client(Walkers, transport.client(), self_paced=False)
        await self.manager.start()
        await self.client.start()
        await until(lambda: self.manager.counters.ticks > self.client.simulation.state.tick + 10)
        self.future = self.client.send(push())
        await until(lambda: self.client.counters.commands_accepted)
        return self

    async def __aexit__(self, *exception):
        await self.client.stop()
        await self.manager.stop()


async def test_a_lost_connection_does_not_finish_a_future_that_is_still_in_the_backlog():
    async with Backlogged() as game:
        await game.manager.stop()
        await until(lambda: game.client.phase is Phase.RECONNECTING)
        while not game.future.done():
            await asyncio.sleep(0.002)
            game.client.advance(budget_seconds=0)
        assert (game.future.result(), pushes(game.client.simulation)) == (None, 1)


async def test_a_client_that_ends_first_says_that_the_command_was_accepted():
    async with Backlogged() as game:
        await game.client.stop()
        with pytest.raises(TickwrightError, match="accepted the command, but the replica doesn't show it"):
            await game.future
