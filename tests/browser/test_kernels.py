"""Kernels do in Pyodide what they do natively, or are refused by name."""

import functools
import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.browsers import BROWSERS, LAN_HOST, Visitor, launched
from tests.support.processes import ROOT
from tests.support.pyodide import LOAD_RULES, NO_PYODIDE, has_pyodide, run_in_pyodide
from tickwright.browser.runtime import find_runtime
from tickwright_simulation.kernels.wasm.environment import BUILD_ENVIRONMENT

NATIVE = """
import json, pathlib, sys
from kernel_corpus import Corpus
from tests.support.pyodide import write_game
simulation = Corpus()
simulation.new_world()
write_game(simulation, pathlib.Path(sys.argv[1]))
print(json.dumps(simulation.outcomes()))
"""
BROWSER = """
import js, json, sys
from pyodide.ffi import to_js
simulation = make_simulation()
simulation.new_world()
outcomes = simulation.outcomes()
from kernel_corpus import cases, kernels

python_calls = []
cells = kernels.Cells.scratch(1)
references = sys.getrefcount(cells), sys.getrefcount(cells._address)
sys.setprofile(lambda frame, event, _: event == "call" and python_calls.append(frame.f_code.co_name))
kernels.wide(cells, 0, 0), kernels.arithmetic(1, 2), kernels.maybe(0)
sys.setprofile(None)
blocks = sys.getallocatedblocks()
for n in range(3000):
    kernels.wide(cells, 0, 0), kernels.records(n << 30, True), cases.attempt(kernels.fail, 3)
kept = sys.getallocatedblocks() - blocks, sys.getrefcount(cells), sys.getrefcount(cells._address)

def unknown(n: int): return n
kernels.LIMIT += 1
refused = [cases.attempt(each, 1) for each in (kernels.clamp, kernels.make_adder(3), kernels.kernel(unknown))]
print(json.dumps({
    "outcomes": outcomes,
    "python_calls": python_calls,
    "leaks": [kept[0] // 1000, kept[1] - references[0], kept[2] - references[1]],
    "refused": refused,
    "damaged": cases.attempt(install_module, Path("/work/kernels.wasm").read_bytes()[:-1]),
    "is_valid": js.WebAssembly.validate(to_js(Path("/work/kernels.wasm").read_bytes())),
}))
"""
WORKER = """
import { loadPyodide } from "./runtime/pyodide.mjs";
const download = async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer());
try {
  const pyodide = await loadPyodide({ stdout: (line) => postMessage([isSecureContext, line]) });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  pyodide.unpackArchive(await download("runtime/packages.zip"), "zip", { extractDir });
  pyodide.FS.mkdir("/work");
  for (const name of ["engine.zip", "rules.zip", "kernels.wasm"]) {
    pyodide.FS.writeFile(`/work/${name}`, await download(name));
  }
  pyodide.runPython(await (await fetch("script.py")).text());
} catch (error) {
  postMessage([`${error}`, ""]);
}
"""
PAGE = '<script>new Worker("worker.mjs", {type: "module"}).onmessage = (event) => (self.said = event.data)</script>'


def python(script, *arguments, cwd, **environment):
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A folder with the packed corpus, and its native outcomes."""
    if not has_pyodide():
        pytest.skip(NO_PYODIDE)
    folder = tmp_path_factory.mktemp("corpus")
    return folder, python(NATIVE, folder, cwd=Path(__file__).parent, PYTHONPATH=str(ROOT))


def run_in_worker(browser_name, script, folder):
    site = shutil.copytree(folder, folder.with_name(f"{folder.name}-{browser_name}"))
    (site / "runtime").symlink_to(find_runtime().folder)
    for name, text in {"index.html": PAGE, "worker.mjs": WORKER, "script.py": LOAD_RULES + script}.items():
        (site / name).write_text(text)
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with launched(browser_name) as browser, Visitor(browser) as visitor:
                page = visitor.open(f"http://{LAN_HOST}:{server.server_port}/")
                is_secure, printed = page.wait_for_function("self.said", polling=100, timeout=600_000).json_value()
        finally:
            server.shutdown()
    assert is_secure is False, is_secure
    return printed


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("place", ["node", *BROWSERS])
def test_kernels_give_the_native_results_and_errors(corpus, place):
    folder, native = corpus
    found = json.loads(run_in_pyodide(BROWSER, folder) if place == "node" else run_in_worker(place, BROWSER, folder))
    for topic, lines in native.items():
        assert any("raises" not in line for line in lines) and "SimulationError" not in str(lines), topic
        assert [pair for pair in zip(lines, found["outcomes"][topic], strict=True) if pair[0] != pair[1]] == [], topic
    assert "fail(3,): raises OutOfOreError('in shaft', 3, (True, None))" in found["outcomes"]["exceptions"]
    assert (found["python_calls"], found["leaks"]) == ([], [0, 0, 0])
    constant, closure, unknown = found["refused"]
    assert "kernel_corpus.kernels.clamp was built for browsers with other constants" in constant
    assert "add was built for browsers with other constants" in closure
    assert "unknown wasn't built for browsers" in unknown
    assert found["is_valid"] and "arrived damaged" in found["damaged"]


BUILD = """
import importlib, json, sys, xxhash
from tickwright_simulation.kernels import declarations
declarations.backend = "wasm.recording"
from tickwright import SimulationError
from tickwright_simulation.kernels.wasm import build, recording
found = []
for name in sys.argv[1:]:
    recording.kernels.clear()
    importlib.import_module(name)
    try:
        found.append([xxhash.xxh3_64_hexdigest(build.build_module())])
        found[-1] += [kernel.__name__ for kernel in recording.kernels if kernel.overloads]
    except SimulationError as error:
        found.append(str(error))
print(json.dumps(found))
"""
HEADER = "import math, random, numpy as np\nfrom tickwright.kernels import helper, kernel\n"


def build(folder, modules):
    folder.mkdir(exist_ok=True)
    for name, text in modules.items():
        (folder / f"{name}.py").write_text(HEADER + textwrap.dedent(text))
    cache = str(folder.parent / "cache")
    return python(BUILD, *modules, cwd=folder, NUMBA_CACHE_DIR=cache, PYTHONDONTWRITEBYTECODE="1", **BUILD_ENVIRONMENT)


def test_what_a_browser_could_not_do_alike_is_refused_by_name(tmp_path):
    local_error = "def make():\n    class Odd(Exception): pass\n    return Odd\nOdd = make()"
    cases = {
        "sine": ("", "return int(math.sin(n) * 1000)", "computes sin in floating point"),
        "root": ("", "return int(n ** 0.3)", "computes pow in floating point"),
        "prints": ("", "print(n)", "it prints"),
        "draws": ("", "return random.randrange(n)", "pass it Dice"),
        "large": ("TABLE = np.arange(2**18, dtype=np.int64)", "return TABLE[n]", "pass it the array as a column"),
        "text": ("", "return 'no'", "return nothing, a number or a tuple of numbers"),
        "allocates": ("", "return np.zeros(n).size", "pass it working space"),
        "odd": (local_error, "raise Odd", "it uses Odd, which must be defined at the top of a module"),
    }
    modules = {name: f"{top}\n@kernel\ndef run(n: int):\n    {body}" for name, (top, body, _) in cases.items()}
    for name, problem in zip(cases, build(tmp_path / "game", modules), strict=True):
        assert f"The kernel {name}.run can't be" in problem and cases[name][2] in problem, problem


@pytest.mark.slow
def test_each_kernel_is_built_once_per_version(tmp_path):
    game = """
        RATE = {}
        @helper
        def scale(n): return n * RATE
        @kernel
        def pay(n: int): return scale(n)
        @kernel
        def share(n: int): return 100 // n
        """
    [[first, *compiled]] = build(tmp_path / "here", {"game": game.format(3)})
    assert compiled == ["pay", "share"]
    assert build(tmp_path / "there", {"game": game.format(3)}) == [[first]]
    [[second, *compiled]] = build(tmp_path / "here", {"game": game.format(4)})
    assert second != first and compiled == ["pay"]
    for file in tmp_path.glob("cache/*/*/wasm"):
        file.write_bytes(file.read_bytes()[:-1])
    assert build(tmp_path / "there", {"game": game.format(3)}) == [[first, "pay", "share"]]
