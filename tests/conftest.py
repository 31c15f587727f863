import os
import signal

import pytest

from tests.support.browsers import launched
from tests.support.processes import Processes

pytest_plugins = ["tests.support.options"]

# A shell ignores Ctrl-C for a job in the background, and the processes under test would inherit that.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# So that a server neither fetches the runtime nor compiles for browsers, unless its test asks.
os.environ["TICKWRIGHT_SERVE_BROWSERS"] = "false"


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    with launched("chromium") as started:
        yield started


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def browser(request):
    """Each browser in turn."""
    with launched(request.param) as started:
        yield started
