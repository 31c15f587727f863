"""The monitor's reads of the served save."""

import asyncio
import json
import threading

from websockets.asyncio.client import connect

from tests.monitor.hosted import Hosted
from tickwright_server.monitor import lag_history
from tickwright_server.monitor.save_reading import MAX_WAITING


async def test_viewers_who_fill_the_queue_of_lag_do_not_keep_an_admin_from_the_history(tmp_path, monkeypatch):
    may_read, page = threading.Event(), lag_history._page
    monkeypatch.setattr(lag_history, "_page", lambda *given, **more: may_read.wait(30) and page(*given, **more))
    async with Hosted(save=tmp_path / "game.save", admin_token="key") as hosted:
        viewers = [asyncio.create_task(hosted.get("/lag")) for _ in range(MAX_WAITING + 1)]
        try:
            assert "Too many viewers" in (await next(asyncio.as_completed(viewers))).body
            async with connect(f"ws://127.0.0.1:{hosted.monitor.port}/history", proxy=None) as socket:
                await socket.send(json.dumps({"type": "search", "token": "key", "number": 1}))
                while (message := json.loads(await socket.recv()))["type"] == "state":
                    pass
        finally:
            may_read.set()
            answers = await asyncio.gather(*viewers)
    assert message["answer"]["type"] == "found", message
    assert sorted(answer.status for answer in answers) == [200] * MAX_WAITING + [400]
