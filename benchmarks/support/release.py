"""Version 0.1, installed from this repository's history with the dependencies that it locked."""

import shutil
import subprocess
import sys
from pathlib import Path

import click

RELEASE = "5d0132a722306e12938ccfb1905a1eca8a66b15b"
_ROOT = Path(__file__).parents[2]


def released_checkout() -> Path:
    """The release's source, with its own `.venv`. It is made once, and kept in `.uv`."""
    checkout = _ROOT / ".uv" / "release"
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=_ROOT, check=False).returncode:
        raise click.ClickException(f"This clone lacks commit {RELEASE}. Fetch it with `git fetch --unshallow`.")
    if not checkout.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", _ROOT, checkout], check=True)
    uv = shutil.which("uv") or _ROOT / ".uv" / "bin" / "uv"
    subprocess.run(["git", "checkout", "--quiet", "--detach", RELEASE], cwd=checkout, check=True)
    install = ("sync", "--quiet", "--frozen", "--no-dev", "--no-editable", "--python", sys.executable)
    subprocess.run([uv, *install], cwd=checkout, check=True)
    return checkout


def released_command() -> Path:
    """The release's `tickwright`."""
    return released_checkout() / ".venv" / "bin" / "tickwright"
