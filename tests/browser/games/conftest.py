import contextlib

import pytest

from tests.support.browsers import BROWSERS, Visitor, launched


@pytest.fixture(scope="module")
def browsers():
    """Both at once, so that they share each game."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(launched(name)) for name in BROWSERS]


@pytest.fixture
def visitors(browsers):
    with Visitor(browsers[0]) as chromium, Visitor(browsers[1]) as firefox:
        yield chromium, firefox
