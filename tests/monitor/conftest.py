import asyncio

from tests.monitor.pages import open_page  # noqa: F401
from tests.transport.conftest import pytest_asyncio_loop_factories as both_loops


def pytest_asyncio_loop_factories(config, item):
    """What handles sockets runs on both loops."""
    on_both = item.path.name in ("test_monitor.py", "test_stats.py")
    return both_loops(config, item) if on_both else {"asyncio": asyncio.new_event_loop}
