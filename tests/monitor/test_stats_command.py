import asyncio

import pytest

from tests.monitor.hosted import Hosted
from tests.support.processes import free_ports
from tests.support.waiting import until
from tickwright.cli import stats


async def test_it_prints_lines_or_a_table_and_ends_with_the_server(processes):
    async with Hosted(speed=2) as hosted:
        address = f"127.0.0.1:{hosted.monitor.port}"
        counted = processes.start("stats", hosted.monitor.url, "--count", 50, "--json")
        table = processes.start("stats", address, "--count", 1)
        endless = processes.start("stats", address, "--json", "--keys", "ticks", "--interval", 0.05)
        assert await asyncio.to_thread(counted.wait) == await asyncio.to_thread(table.wait) == 0
        await asyncio.to_thread(endless.wait_for_output, "tickID")
    ids = [record["tickID"] for record in counted.json_lines()]
    assert ids == list(range(ids[0], ids[0] + 50))
    assert "of 180" in table.stdout
    assert "walk" in table.stdout
    assert await asyncio.to_thread(endless.wait) == 0
    assert endless.json_lines()[0]["tickData"].keys() == {"ticks"}


async def test_it_says_why_no_record_comes_and_goes_on_waiting(monkeypatch, caplog, capsys):
    monkeypatch.setattr(stats, "_SILENCE_SECONDS", 0)
    async with Hosted(profiler_enabled=False) as hosted:
        printing = asyncio.create_task(stats._print_lines(hosted.monitor.url, {"keys": "ticks"}, 1))
        await until(lambda: "profiler_enabled is off" in caplog.text)
        hosted.manager.profiler_enabled = True
        assert await printing == 1
    assert '"tickData": {"ticks": 1}' in capsys.readouterr().out


@pytest.mark.slow
async def test_each_failure_is_one_sentence(processes):
    async with Hosted() as hosted:
        failures = {
            "no server is listening": processes.start("stats", f"127.0.0.1:{free_ports(1)[0]}"),
            "interval must be": processes.start("stats", hosted.monitor.url, "--json", "--interval", "-1"),
            "monitor port": processes.start("stats", hosted.manager.transport.url),
        }
        for cause, process in failures.items():
            assert await asyncio.to_thread(process.wait) == 1
            assert cause in process.stderr
            assert len(process.stderr.splitlines()) == 1
