from contextlib import ExitStack

import pytest

from tests.support.walkers import Walkers
from tickwright import GameSettings
from tickwright.testing import Sandbox


@pytest.fixture
def game():
    """Makes sandboxes, from a simulation and the settings of a game."""
    with ExitStack() as stack:
        yield lambda rules=Walkers, **settings: stack.enter_context(Sandbox(rules, settings=GameSettings(**settings)))
