import pytest

from tests.browser.colony.driving import new_colony
from tests.support.processes import WITH_SITE, Processes

WORLD = {"seed": 1, "map_size": 64}


@pytest.fixture
def server(tmp_path, request):
    """Paused, so that nothing is drawn again unless a player does something. A parameter adds settings."""
    settings = WORLD | getattr(request, "param", {})
    world = {f"TICKWRIGHT_{name.upper()}": str(value) for name, value in settings.items()}
    with Processes(tmp_path) as processes:
        yield processes.serve("--speed", "0", env=WITH_SITE | world)


@pytest.fixture
def plan():
    return new_colony(**WORLD)
