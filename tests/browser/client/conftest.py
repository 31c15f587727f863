import shutil
from pathlib import Path

import pytest

from tests.support.browsers import Visitor
from tests.support.processes import WITH_SITE, Processes

HERE = Path(__file__).parent


@pytest.fixture
def visitor(browser):
    with Visitor(browser) as visitor:
        yield visitor


class Host:
    """Serves a copy of pot.py, which a test may edit, with the page that puts `game` on the window."""

    def __init__(self, processes):
        self.processes = processes
        self.rules = Path(shutil.copy(HERE / "pot.py", processes.folder))

    def serve(self, *arguments, ports=None, env=None):
        game = ("--simulation", "pot:Pot", "--page", HERE / "page")
        return self.processes.serve(*game, *arguments, ports=ports, env=WITH_SITE | (env or {}))


@pytest.fixture
def host(tmp_path):
    with Processes(tmp_path) as processes:
        yield Host(processes)


@pytest.fixture(scope="module")
def shared_host(browser, tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("host")) as processes:
        yield Host(processes)
