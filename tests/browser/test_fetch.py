"""Fetching the runtime, with the real pip and npm against registries on loopback."""

import asyncio
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.browser.registries import NODE_WHEEL, TARBALL, WHEEL, Registries
from tests.support.processes import children_with
from tests.support.waiting import until
from tickwright import TickwrightError
from tickwright.browser.runtime import fetch, fetch_runtime, find_runtime, pins
from tickwright.browser.runtime.store import export_runtime, publish, runtime_path

pytestmark = [
    pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js with npm"),
    pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME"),
]


@pytest.fixture
def registries(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "NPM_CONFIG_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    with Registries() as registries:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"{registries.url}/simple")
        monkeypatch.setenv("NPM_CONFIG_USERCONFIG", os.devnull)
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"{registries.url}/npm")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(pins, "PINS", registries.pins)
        monkeypatch.setattr(pins, "NODE", registries.node_pin)
        yield registries


def folders():
    return [path for path in runtime_path(None).parent.iterdir() if path.is_dir()]


def fetchers():
    return children_with(str(runtime_path(None)))


def names_in(path):
    with zipfile.ZipFile(path) as archive:
        return [name for name in archive.namelist() if ".dist-info" not in name]


async def hanging_fetch(registries):
    registries.tarball_released.clear()
    task = asyncio.create_task(fetch_runtime())
    await until(lambda: TARBALL in registries.requests, 120)
    return task


async def test_it_is_fetched_once_and_trimmed_and_a_copy_needs_no_registry(registries, tmp_path):
    assert find_runtime() is None
    runtime = await fetch_runtime()
    assert names_in(runtime.files["packages.zip"]) == ["numpy/__init__.pyc", "numpy/fft.py"]
    assert names_in(runtime.files["python_stdlib.zip"]) == ["os.pyc", "wave.py"]
    assert json.loads(runtime.files["pyodide-lock.json"].read_text())["packages"] == {}
    licenses = runtime.files["licenses.txt"].read_text()
    assert "The licence of numpy." in licenses and "Pyodide 1.0.0 is under the Mozilla Public License" in licenses
    assert NODE_WHEEL not in registries.requests

    registries.requests.clear()
    assert await fetch_runtime() == runtime
    copy = export_runtime(runtime, tmp_path / "stick")
    shutil.rmtree(tmp_path / "cache")
    for given in (tmp_path / "stick", copy):
        found = await fetch_runtime(given)
        assert (found.folder, found.digest) == (copy, runtime.digest)
    assert not registries.requests


@pytest.mark.slow
async def test_any_damage_is_noticed_and_mended(registries):
    runtime = await fetch_runtime()
    for file in runtime.folder.iterdir():
        whole = file.read_bytes()
        file.unlink()
        assert find_runtime() is None
        file.write_bytes(whole[:-1])
        assert find_runtime() is None
        file.write_bytes(whole)
    runtime.files["packages.zip"].write_bytes(b"")
    assert await fetch_runtime() == runtime == find_runtime()
    assert folders() == [runtime.folder]


@pytest.mark.slow
def test_only_the_cache_loses_its_oldest_versions(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for path, kept in ((runtime_path(None), {"v2", "v3"}), (runtime_path(tmp_path / "stick"), {"v1", "v2", "v3"})):
        for age, name in enumerate(["v3", "v2", "v1", ".v4-partial-x"]):
            (path.parent / name).mkdir(parents=True)
            os.utime(path.parent / name, (1000 - age, 1000 - age))
        (tmp_path / "new").mkdir()
        publish(tmp_path / "new", path)
        assert {folder.name for folder in path.parent.iterdir()} == {path.name, ".v4-partial-x", *kept}


@pytest.mark.slow
async def test_two_servers_at_once_download_once(registries):
    first = await hanging_fetch(registries)
    second = asyncio.create_task(fetch_runtime())
    await until(lambda: len(fetchers()) == 2)
    registries.tarball_released.set()
    assert await first == await second
    assert registries.requests.count(TARBALL) == registries.requests.count(WHEEL) == 1


@pytest.mark.slow
async def test_a_cancelled_fetch_leaves_no_process_and_no_files(registries):
    task = await hanging_fetch(registries)
    (fetcher,) = fetchers()
    (npm,) = fetcher.children()
    task.cancel()
    await until(lambda: not fetcher.is_running() and not npm.is_running())
    assert folders() == []


@pytest.mark.slow
async def test_the_next_fetch_tidies_up_after_one_that_was_killed(registries):
    task = await hanging_fetch(registries)
    (fetcher,) = fetchers()
    for process in (fetcher, *fetcher.children()):
        process.kill()
    with pytest.raises(TickwrightError, match="ended with status -9"):
        await task
    assert folders() and find_runtime() is None
    registries.tarball_released.set()
    assert [(await fetch_runtime()).folder] == folders()


@pytest.mark.slow
async def test_a_registry_that_hangs_is_given_up_on(registries, monkeypatch):
    monkeypatch.setattr(fetch, "TIME_LIMIT_S", 1.5)
    registries.tarball_released.clear()
    with pytest.raises(TickwrightError, match=r"it took over 1\.5 s"):
        await fetch_runtime()
    assert folders() == []


@pytest.mark.slow
@pytest.mark.parametrize(("file", "name"), [(WHEEL, "numpy"), (TARBALL, "pyodide")])
async def test_a_package_with_another_hash_is_refused(registries, file, name):
    registries.files[file] += b"\0"
    with pytest.raises(TickwrightError, match=f"the registry's {name} doesn't have the hash"):
        await fetch_runtime()
    assert folders() == []


@pytest.mark.slow
@pytest.mark.parametrize(("file", "said"), [(WHEEL, "pip couldn't download numpy"), (TARBALL, "npm couldn't download")])
async def test_a_failure_says_what_to_do_and_only_the_log_names_the_mirror(registries, caplog, file, said):
    del registries.files[file]
    with pytest.raises(TickwrightError, match=f"{said}.*`tickwright runtime`") as raised:
        await fetch_runtime()
    assert registries.url in caplog.text and registries.url not in str(raised.value)


@pytest.mark.slow
async def test_a_folder_that_cannot_be_written_is_explained(registries, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(TickwrightError, match=r"its folder can't be written \(Not a directory\)"):
        await fetch_runtime(tmp_path / "file" / "runtime")


@pytest.mark.slow
async def test_node_is_fetched_when_the_machine_has_none_or_an_old_one(registries, tmp_path, monkeypatch):
    for name in ("node", "npm"):
        (tmp_path / name).write_text("#!/bin/sh\necho v12.22.9\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    registries.files[NODE_WHEEL], whole = registries.files[NODE_WHEEL] + b"\0", registries.files[NODE_WHEEL]
    with pytest.raises(TickwrightError, match=r"has no Node\.js 20 .* doesn't have the hash .* Install Node\.js"):
        await fetch.fetch_node()

    registries.files[NODE_WHEEL] = whole
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    assert await fetch_runtime() == find_runtime()
    registries.requests.clear()
    assert Path((await fetch.fetch_node()).program).is_relative_to(tmp_path / "cache") and not registries.requests
