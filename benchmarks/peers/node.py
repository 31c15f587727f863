"""Installs Node.js and Colyseus into the user's cache folder, on first use."""

import os
import shutil
import subprocess
from pathlib import Path

import click
import platformdirs

NODE_VERSION = "22.22.3"

_SOURCE = Path(__file__).parent / "colyseus"
_CACHE = platformdirs.user_cache_path("tickwright") / "peers"


def colyseus_command() -> list[str]:
    node = _node()
    folder = _CACHE / "colyseus"
    shutil.copytree(_SOURCE, folder, dirs_exist_ok=True)
    lock, installed = (_SOURCE / "package-lock.json").read_bytes(), folder / "installed-lock.json"
    if not installed.exists() or installed.read_bytes() != lock:
        path = os.pathsep.join([str(node.parent), os.environ.get("PATH", "")])
        npm = shutil.which("npm", path=path) or "npm"
        _install("Colyseus", [npm, "ci", "--ignore-scripts", "--prefix", str(folder)], PATH=path)
        installed.write_bytes(lock)
    return [str(node), str(folder / "server.mjs")]


def _node() -> Path:
    """The pinned release from conda-forge, or failing a conda client, any recent one that is at hand."""
    prefix = _CACHE / f"node-{NODE_VERSION}"
    node = prefix / ("node.exe" if os.name == "nt" else "bin/node")
    if node.exists():
        return node
    if conda := next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None):
        options = ["--yes", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
        _install("Node.js", [conda, "create", *options, f"nodejs={NODE_VERSION}"])
        return node
    found = shutil.which("node")
    if found and int(subprocess.check_output([found, "--version"], text=True).lstrip("v").split(".")[0]) >= 22:
        return Path(found)
    raise click.ClickException("Colyseus needs Node.js 22 or later: install that, or micromamba or conda to fetch it.")


def _install(what: str, command: list[str], **environment: str) -> None:
    click.echo(f"Installing {what} into {_CACHE}", err=True)
    try:
        subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise click.ClickException(f"{what} could not be installed: {getattr(error, 'stderr', error)}") from error
