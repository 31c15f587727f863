"""Serves a colony for some seconds, and writes the record of every tick to a file as a line of JSON.

python examples/file_logger.py records.jsonl 10
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import TextIO

from tickwright import NetworkManager, ProfilerTickData, WebSocketTransport
from tickwright.colony import Colony


async def main(log: TextIO, seconds: float) -> None:
    def write(data: ProfilerTickData) -> None:
        print(json.dumps({"tickID": data.tick_id, "tickData": dict(data.tick_data)}), file=log)

    transport = WebSocketTransport(port=0)
    manager = NetworkManager(Colony, transport)
    # On a thread of its own, a slow disk costs records, which `recordsDropped` counts, and never ticks.
    manager.performance_data_event.subscribe(write, threaded=True)
    async with manager:
        print(f"Serving on {transport.url}")
        await asyncio.sleep(seconds)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Give the file to write and the seconds to run.")
    with Path(sys.argv[1]).open("w", encoding="utf-8") as file:
        asyncio.run(main(file, float(sys.argv[2])))
