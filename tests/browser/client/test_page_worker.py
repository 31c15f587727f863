"""A game's own Python beside a page's replica, and what pages see of each other."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.client.conftest import HERE
from tests.support.browsers import overlay, wait_joined
from tests.support.processes import WITH_SITE
from tests.support.walkers import Walkers
from tickwright.browser.page_worker import add_page_worker
from tickwright.games import Game
from tickwright_proto.errors import SimulationError

PANELS = """
import dataclasses
import numpy as np
from . import words

@dataclasses.dataclass
class Purse:
    text: str
    coins: np.ndarray

class Panels:
    def __init__(self, client):
        self._client, self._count = client, 0

    def purse(self, name):
        coins = self._client.simulation.pot["coins"]
        return Purse(f"{name} has {coins[0]} {words.CURRENCY}", coins)

    def count(self, step):
        self._count += step
        return np.int64(self._count)

    def chat(self):
        return [line.text for line in self._client.chat if line.name]

    def fail(self):
        return 1 / 0
"""
GAME = f"""
from pathlib import Path
from tickwright.games import Game

game = Game(rules="pot:Pot", page=Path({str(HERE / "page")!r}), page_worker="hud.panels:Panels")
"""


def write_game(folder):
    (folder / "hud").mkdir()
    files = {
        "hud/__init__": "",
        "hud/panels": PANELS,
        "hud/words": "CURRENCY = 'ducats'",
        "hud/unused": "",
        "game": GAME,
    }
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)


@pytest.mark.slow
def test_pages_call_python_see_each_other_and_follow_a_restart(visitor, host):
    def serve(ports=None):
        return host.processes.serve("--simulation", "game:game", "--save", "pot.save", ports=ports, env=WITH_SITE)

    write_game(host.processes.folder)
    server = serve()
    ann, bob = (visitor.open(f"{server.link}?name={name}") for name in ("Ann", "Bob"))
    for page in (ann, bob):
        wait_joined(page)

    ann.evaluate("game.setPresence({ at: [1, 2] })")
    bob.evaluate("() => { game.on('presence', (all) => (window.seen = all)); }")
    bob.wait_for_function("window.seen?.length")
    assert bob.evaluate("seen") == [{"name": "Ann", "player": ann.evaluate("game.player"), "state": {"at": [1, 2]}}]
    assert "256" in ann.evaluate("game.setPresence({ at: 'x'.repeat(300) }).catch((error) => error.message)")
    ann.evaluate("game.say('Hello'), game.send({ type: 'add', amount: 7 })")
    bob.wait_for_function("game.feed.length && game.chat.some((line) => line.text === 'Hello')")
    assert bob.evaluate("game.feed.map(({ name, text, place }) => [name, text, place])") == [["Ann", "added 7", [3, 4]]]
    assert bob.evaluate("game.call('chat')") == ["Hello"]
    bob.close()

    purse = "game.call('purse', 'Ann').then(({ text, coins }) => [text, coins.constructor.name, ...coins])"
    assert ann.evaluate(purse) == ["Ann has 7 ducats", "Float64Array", 7]
    ann.evaluate("() => { window.counts = []; game.callEachFrame('count', () => [2], (count) => counts.push(count)); }")
    ann.wait_for_function("counts.length > 3")
    assert ann.evaluate("counts.slice(0, 3)") == [2, 4, 6]
    for name in ("missing", "_count", "__init__"):
        assert ann.evaluate("name => game.call(name).catch((error) => error.code)", name) == "bad-request"

    server.stop()
    (host.processes.folder / "hud/words.py").write_text("CURRENCY = 'florins'")
    server = serve(server.ports)
    ann.wait_for_function("heard.rules.length === 1 && counts.lastIndexOf(2) > 0")
    assert ann.evaluate(purse)[0] == "Ann has 7 florins"

    ann.evaluate("() => { game.callEachFrame('fail', () => [], () => {}); }")
    expect(overlay(ann, ".notice")).to_be_visible()
    expect(overlay(ann, ".notice")).to_contain_text("hud/panels.py, line")
    assert "ZeroDivisionError" in visitor.errors.pop()
    server.stop()
    expect(overlay(ann, ".notice")).to_contain_text("Reconnecting")


def test_only_imported_modules_are_sent_and_none_with_a_secret(tmp_path, monkeypatch):
    def packed(reference="hud.panels:Panels", secrets=(), never=()):
        return zipfile.ZipFile(io.BytesIO(add_page_worker(b"", reference, Walkers(), secrets, never)[0])).namelist()

    write_game(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    assert packed() == [*(f"page_worker/hud/{name}.py" for name in ("__init__", "panels", "words")), "page_worker.json"]
    for guard in ({"secrets": ["ducats"]}, {"never": [tmp_path / "hud/words.py"]}):
        with pytest.raises(SimulationError, match=r"hud\.words holds a secret"):
            packed(**guard)
    with pytest.raises(SimulationError, match=r"no file of the module hud\.pannels"):
        packed("hud.pannels:Panels")
    with pytest.raises(SimulationError, match='must be "module:Class"'):
        Game(rules=Walkers, page_worker=dict)
