"""A one-line overlay in the terminal: watches a game as a spectator and shows how its server is doing.

python examples/overlay.py ws://127.0.0.1:8765 [MOD ...]
"""

import asyncio
import contextlib
import os
import sys

from tickwright import Client, ProfilerConstants, ProfilerTickData, TickwrightError
from tickwright.colony import colony_with_mods


def show(data: ProfilerTickData) -> None:
    """Each record is the server's last fifth of a second, merged."""
    figures = data.tick_data
    seconds = figures[ProfilerConstants.FRAME_INTERVAL] / 1e9 or 1
    ticks = figures[ProfilerConstants.TICKS]
    tick_ms = figures[ProfilerConstants.TICK_DURATION] / (ticks or 1) / 1e6
    sent_kb = figures[ProfilerConstants.NUMBER_BYTES_SENT] / 1000
    line = f"{ticks / seconds:4.0f} ticks/s {tick_ms:6.2f} ms a tick {sent_kb / seconds:6.1f} kB/s sent"
    print(line, end="\r" if sys.stdout.isatty() else "\n", flush=True)


async def main(url: str = "127.0.0.1", *mods: str) -> None:
    password = os.environ.get("TICKWRIGHT_PASSWORD", "")
    async with Client(colony_with_mods(*mods), url, name="overlay", spectate=True, password=password) as client:
        client.server_stats_event += show
        await client.wait_stopped()


if __name__ == "__main__":
    try:
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(main(*sys.argv[1:]))
    except TickwrightError as error:
        sys.exit(str(error))
