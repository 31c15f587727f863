"""Installs Tickwright as users do, outside the checkout, and tries it: `python .ci/installs.py UV PYTHON_3_13`.

A wheel goes into Python 3.13 and the committed tree, by its git URL, into this Python. In each the demo must run and
serve its pages, and the other must verify the game that it recorded, to the same hash.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PATIENCE_SECONDS = 300
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def run(*command: object, cwd: Path) -> str:
    words = [str(word) for word in command]
    return subprocess.run(
        words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS
    ).stdout


def install(uv: str, python: str, requirement: object, folder: Path) -> Path:
    run(uv, "venv", "--quiet", "--python", python, folder, cwd=folder.parent)
    run(uv, "pip", "install", "--quiet", "--python", folder, requirement, cwd=folder.parent)
    return folder / "bin" / "tickwright"


def get(url: str) -> bytes:
    with HTTP.open(url, timeout=10) as response:
        body: bytes = response.read()
    assert body, f"{url} is empty"
    return body


def load_pages(monitor: str, demo: subprocess.Popen[bytes]) -> int:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        assert demo.poll() is None and time.monotonic() < deadline, "the demo never became healthy"
        try:
            get(f"{monitor}/healthz")
            break
        except OSError:
            time.sleep(0.1)
    files = {"/", "/overlay"}
    for page in sorted(files):
        files.update(
            "/" + name for name in re.findall(r'(?:src|href)="/?(static/[^"]+)"', get(monitor + page).decode())
        )
    assert len(files) > 2, "the pages name no script or style"
    return len([get(monitor + file) for file in files])


def record_demo(tickwright: Path, save: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as game, socket.create_server(("127.0.0.1", 0)) as monitor:
        port, monitor_port = game.getsockname()[1], monitor.getsockname()[1]
    flags = f"--seconds 5 --speed 4 --colonists 100 --port {port} --monitor-port {monitor_port}".split()
    token = ["--set", f"admin_token_file={save}.token"]
    with subprocess.Popen([tickwright, "demo", *flags, *token, "--save", save], cwd=save.parent) as demo:
        try:
            print(f"Loaded {load_pages(f'http://127.0.0.1:{monitor_port}', demo)} pages and files.", flush=True)
            assert demo.wait(PATIENCE_SECONDS) == 0, "the demo failed"
        finally:
            demo.kill()


def main(uv: str, newer_python: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT, cwd=folder)
        programs = [
            install(uv, newer_python, next(folder.glob("*.whl")), folder / "from-wheel"),
            install(uv, sys.executable, f"git+{ROOT.as_uri()}", folder / "from-git"),
        ]
        for number, recorder in enumerate(programs):
            save = folder / f"{number}.save"
            record_demo(recorder, save)
            ends = [json.loads(run(program, "replay", save, "--verify", "--json", cwd=folder)) for program in programs]
            assert ends[0] == ends[1] and ends[0]["commands"] > 0, ends
            print(f"Both Pythons verify the game: {ends[0]}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
