"""The real runtime, as fetched into the user's cache."""

import gzip
import subprocess

import pytest

from tests.support.processes import Processes
from tickwright.browser.engine import pack_engine
from tickwright.browser.runtime import find_runtime, pins
from tickwright.browser.runtime.node import find_node

RUNTIME, NODE = find_runtime(), find_node(pins.NODE)
pytestmark = pytest.mark.skipif(not (RUNTIME and NODE), reason="needs the runtime for browsers: ./run runtime")

# Of a first visit's 12 MB, the rest is for the engine, the rules, the kernels and the page.
MAX_GZIPPED_BYTES = 11_300_000
SCRIPT = """
import sys
import zipfile

with zipfile.ZipFile("/work/engine.zip") as engine:
    engine.extractall("/engine")
sys.path.append("/engine")
import tickwright.browser.rules.loading, tickwright.fixed, tickwright_client.client

specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
origins = [spec.origin for spec in specs if spec and str(spec.origin).startswith("/lib/")]
print(sum(origin.endswith(".pyc") for origin in origins) / len(origins))

import numpy as np
import numpy.ma, numpy.polynomial, numpy.testing, statistics

print(np.random.default_rng(1).permutation(3).sum(), np.linalg.det(np.eye(2)), np.fft.fft([1, 1]).real[0])
"""


@pytest.mark.slow
def test_it_leaves_room_in_a_first_visit():
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in RUNTIME.files.values()) < MAX_GZIPPED_BYTES


@pytest.mark.slow
def test_the_engine_starts_on_bytecode_and_the_rest_of_numpy_works(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "engine.zip").write_bytes(pack_engine())
    command = NODE.python_command(RUNTIME.folder, tmp_path, tmp_path / "script.py")
    bytecode_share, results = subprocess.check_output(command, text=True).splitlines()
    assert float(bytecode_share) > 0.85, "Add modules to runtime/bytecode.py, and raise `packing` in pins.py."
    assert results == "3 1.0 2.0"


def test_every_package_has_its_licence():
    text = RUNTIME.files["licenses.txt"].read_text("utf-8")
    assert [pin.name for pin in pins.PINS.wheels if f"==== {pin.name}-{pin.version}" not in text] == []


@pytest.mark.slow
def test_the_command_shows_and_exports_it(tmp_path):
    given = ("runtime", "--no-fetch", "--set", "runtime_folder=stick")
    with Processes(tmp_path) as processes:
        missing = processes.run(*given)
        exported = processes.run("runtime", "--export", "stick")
        shown = processes.run(*given)
    assert missing.returncode == 1 and "is missing or damaged" in missing.stderr
    assert exported.stdout == shown.stdout == f"{tmp_path / 'stick' / RUNTIME.folder.name}\n"
    assert find_runtime(tmp_path / "stick").digest == RUNTIME.digest
