"""Which tests a command line runs, by the hooks in support/options.py."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

TESTS = """
import pytest

def test_quick(): pass

@pytest.mark.slow
def test_long(): pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "ran"),
    [
        ("", {"quick"}),
        ("-p xdist --numprocesses 1 tests", {"quick"}),
        ("--slow", {"quick", "long"}),
        ("-m slow", {"long"}),
        ("-k long", {"long"}),
        ("tests/test_both.py", {"quick", "long"}),
        ("tests/test_both.py::test_long", {"long"}),
    ],
)
def test_slow_tests_run_only_when_asked_for(tmp_path, monkeypatch, arguments, ran):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_both.py").write_text(TESTS)
    (tmp_path / "pytest.ini").write_text("[pytest]\ntestpaths = tests\nmarkers = slow")
    shutil.copy(ROOT / "tests/support/options.py", tmp_path / "tests/conftest.py")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", "-rp", *arguments.split()]
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert set(re.findall(r"PASSED \S+::test_(\w+)", output)) == ran
    assert ("Slow tests left out: 1." in output) == ("long" not in ran)
