"""Plays this checkout against the release, each as the other's server: `PYTHONPATH=. .venv/bin/python` runs it.

Both ends run the released snakes, which is a game that its author hasn't changed.
"""

import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import get, hosting, run, run_for_json

from benchmarks.support.release import released_checkout, released_command

SNAKES = ("--simulation", "snakes.py:Snakes")


def play(host: Path, guest: Path, save: Path) -> None:
    folder = save.parent
    with hosting(host, "serve", *SNAKES, "--speed", 2, "--save", save, cwd=folder) as server:
        bot_command = (guest, "bot", server.url, *SNAKES, "--seconds", 5)
        bots = run_for_json(*bot_command, "--count", 2, cwd=folder)
        assert len(bots) == 2 and all(bot["desyncs"] == bot["reconnects"] == 0 for bot in bots), bots
        (drilled,) = run_for_json(*bot_command, "--corrupt-after", 1, cwd=folder)
        assert (drilled["desyncs"], drilled["repairs"], drilled["reconnects"]) == (1, 1, 0), drilled
        bots.append(drilled)
        assert all(bot["verified_ticks"] > 0 and bot["commands_accepted"] > 0 for bot in bots), bots

        (status,) = run_for_json(guest, "admin", server.url, "status", cwd=folder)
        assert (status["commands"], status["desyncs"]) == (sum(bot["commands_accepted"] for bot in bots), 1), status
        assert "tick" in run(guest, "admin", server.url, "status", cwd=folder).lower()
        records = run_for_json(guest, "stats", server.monitor_url, "--count", 5, cwd=folder)
        assert len(records) == 5 and all("simulationTick" in record["tickData"] for record in records), records
        run(guest, "admin", server.url, "stop", cwd=folder)
        server.wait_for_clean_end()
    print(*bots, sep="\n", flush=True)


def rewind(host: Path, guest: Path, save: Path) -> None:
    folder = save.parent
    with hosting(host, "serve", *SNAKES, "--save", save, cwd=folder) as server, ThreadPoolExecutor() as pool:
        playing = pool.submit(run_for_json, guest, "bot", server.url, *SNAKES, "--seconds", 20, cwd=folder)
        while not json.loads(get(f"{server.monitor_url}/status"))["commands"]:
            assert not playing.done(), playing.result()
            time.sleep(0.1)
        for action in (("rewind", 1), ("rewind", "undo"), ("resume",)):
            run(host, "admin", server.url, *action, cwd=folder)
        (bot,) = playing.result()
        assert (bot["desyncs"], bot["reconnects"] > 0) == (0, True), bot
        (status,) = run_for_json(guest, "admin", server.url, "status", cwd=folder)
        # The undo takes back what the bot ordered after the rewind.
        assert 1 < status["commands"] <= bot["commands_accepted"], (status, bot)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        released, current = released_command(), Path(sys.executable).with_name("tickwright")
        shutil.copy(released_checkout() / "examples" / "snakes.py", folder)
        play(current, released, folder / "current.save")
        print("The release's bot, admin and stats work on this server.", flush=True)
        rewind(current, released, folder / "rewound.save")
        print("The release's bot follows a rewind and its undo.", flush=True)
        play(released, current, folder / "released.save")
        print("This bot, admin and stats work on the release's server.", flush=True)


if __name__ == "__main__":
    main()
