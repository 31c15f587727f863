"""A part of deploy/check: Chromium opens the link that it is given, and has to verify ticks of the game there."""

import json
import sys
import urllib.request

from tests.support.browsers import Visitor, launched, wait_joined
from tests.support.processes import wait_until

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def status():
    with opener.open("http://127.0.0.1:9765/status", timeout=60) as response:
        return json.load(response)


def has_reached(tick):
    now = status()
    return any(not client["joining"] and now["tick"] - client["lag_ticks"] >= tick for client in now["clients"])


with launched("chromium") as browser, Visitor(browser) as visitor:
    page = visitor.open(sys.argv[1])
    wait_joined(page)
    goal = status()["tick"] + 120
    wait_until(lambda: has_reached(goal), "the browser to play")
    assert status()["desyncs"] == 0
    print(page.title())
