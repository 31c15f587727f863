import logging
import sys

import pytest


@pytest.fixture(autouse=True)
def _as_in_a_new_process(tmp_path, monkeypatch):
    """Commands change the search path and the logging of their process, which here is everyone's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    handlers = list(logging.getLogger().handlers)
    yield
    logging.getLogger().handlers[:] = handlers
    for name in ("tickwright", "tickwright.lobby", "tickwright.stats"):
        logging.getLogger(name).setLevel(logging.NOTSET)
    logging.captureWarnings(False)
