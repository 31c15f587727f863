"""Packs the files that are a game's rules, and no others, so that a browser can import them as the server did."""

import io
import logging
import os
import sys
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from tickwright.browser.rules.libraries import missing_imports
from tickwright.browser.rules.manifest import MANIFEST, SCRIPT_MODULE, Manifest, PackedMod, declarations_of
from tickwright_proto.errors import SimulationError
from tickwright_server.site.secrets import holds_secret
from tickwright_simulation.mods import Mod
from tickwright_simulation.rule_files.fingerprint import normalized
from tickwright_simulation.rule_files.listing import RuleFile, RuleFiles, digest_of
from tickwright_simulation.simulation import Simulation

MAX_RULES_BYTES = 128 * 2**20
_MAX_WARNINGS = 5

log = logging.getLogger("tickwright.site")


@dataclass(frozen=True)
class PackedRules:
    data: bytes
    digest: str
    names: Sequence[str]
    withheld: Sequence[str] = ()
    """Files of the rules that were left out, since they hold a secret or are the host's own."""


def pack_rules(simulation: Simulation, *, secrets: Collection[str] = (), never: Collection[Path] = ()) -> PackedRules:
    """Call it once the simulation has a world. `never` are files such as the save and the keys.

    The same rules give the same bytes. Raises SimulationError.
    """
    listing = simulation.list_rule_files()
    bind_files = listing.read_by_bind()
    files = [*listing, *bind_files]
    modules = _imported_modules(files)
    layout = _Layout(listing, files, modules.values())
    contents, withheld = _read(files, secrets, {path.resolve() for path in never})
    working_folder = layout.place(Path.cwd().resolve()) or ""
    manifest = Manifest(
        simulation=_reference(type(simulation), "The simulation's class"),
        mods=[_packed(mod, layout) for mod in simulation.mods],
        modules={name: str(layout.place(path)) for name, path in sorted(modules.items())},
        search_path=_search_path(files, layout),
        working_folder=working_folder,
        rules=simulation.rules,
        files=[(*file[:4], str(layout.place(file.path))) for file in listing],
        bind_files=[(file.name, file.digest) for file in bind_files],
        files_digest=listing.digest,
        declarations=declarations_of(simulation),
    )
    # A file that the rules write needs its folder too.
    folders = {working_folder, *(layout.place(file.path.parent) for file in files)}
    entries = {f"{folder}/": b"" for folder in folders if folder}
    entries |= {str(layout.place(file.path)): content for file, content in contents.items()}
    data = _zipped(entries | {MANIFEST: msgspec.json.encode(manifest)})
    _warn(listing, contents, modules.keys(), withheld)
    return PackedRules(data, xxhash.xxh3_128_hexdigest(data), list(map(_shown, contents)), withheld)


class _Layout:
    """Files keep their places relative to each other, under numbers that stand for the host's own folders."""

    def __init__(self, listing: RuleFiles, files: Iterable[RuleFile], modules: Iterable[Path]) -> None:
        tops = {module.parent for module in modules}
        for owner in listing.owners.values():
            tops.add(owner.install_folder or owner.root)
        for file in files:
            if not any(map(file.path.is_relative_to, tops)):
                # Data that `rule_sources` names is found from the code, as by "../data".
                root = listing.owners[file.owner].root
                is_data = file.path.suffix != ".py" and file.path.drive == root.drive
                tops.add(Path(os.path.commonpath([root, file.path])) if is_data else file.path.parent)
        outermost = {top for top in tops if not tops.intersection(top.parents)}
        # In the order of the files, which doesn't depend on where they are installed.
        ordered = [top for file in files for top in outermost if file.path.is_relative_to(top)]
        self._tops = list(dict.fromkeys([*ordered, *sorted(outermost)]))

    def place(self, path: Path) -> str | None:
        for number, top in enumerate(self._tops):
            if path.is_relative_to(top):
                return (str(number) / path.relative_to(top)).as_posix()
        return None


def _imported_modules(files: Iterable[RuleFile]) -> dict[str, Path]:
    """The file or folder of each top-level module that holds one of these files."""
    paths = {file.path for file in files if file.path.suffix == ".py"}
    file_names = {path.name for path in paths}
    found = {}
    for name, module in sys.modules.copy().items():
        origin = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(origin, str) or Path(origin).name not in file_names:
            continue
        # Another name for the same module, such as multiprocessing gives to the script, must not run it twice.
        if name == module.__name__ and (file := Path(origin).resolve()) in paths:
            depth = name.count(".") + (file.name == "__init__.py")
            found[_module_name(name.partition(".")[0])] = (file, *file.parents)[depth]
    return found


def _search_path(files: Sequence[RuleFile], layout: _Layout) -> list[str]:
    """For modules that are imported only inside a function."""
    folders = (Path(entry).resolve() for entry in sys.path)
    used = (folder for folder in folders if any(file.path.is_relative_to(folder) for file in files))
    return list(dict.fromkeys(filter(None, map(layout.place, used))))


def _read(
    files: Iterable[RuleFile], secrets: Collection[str], never: Collection[Path]
) -> tuple[dict[RuleFile, bytes], list[str]]:
    contents, withheld, room_bytes = {}, [], MAX_RULES_BYTES
    for file in files:
        if file.kind == "written":
            continue
        # Before it is opened, since closing a save would release the server's lock on it.
        if file.path.resolve() in never:
            withheld.append(_shown(file))
            continue
        try:
            with file.path.open("rb") as stream:
                content = stream.read(room_bytes + 1)
        except OSError as error:
            raise SimulationError(f"The rules' file {_shown(file)} can't be read: {error.strerror}.") from error
        if (room_bytes := room_bytes - len(content)) < 0:
            raise SimulationError(f"With {_shown(file)}, the rules' files are over {MAX_RULES_BYTES // 2**20} MiB.")
        if holds_secret(content, secrets):
            withheld.append(_shown(file))
        elif digest_of(normalized(content)) != file.digest:
            raise SimulationError(
                f"The rules' file {_shown(file)} has changed since it was loaded; restart the server."
            )
        else:
            contents[file] = content
    return contents, withheld


def _packed(mod: Mod, layout: _Layout) -> PackedMod:
    setup = f"{mod.package}:setup" if mod.package else _reference(mod.setup, f"The setup of the mod {mod.name!r}")
    return PackedMod(mod.name, mod.version, setup, layout.place(mod.source.resolve()) or "", mod.package)


def _reference(value: Any, what: str) -> str:
    name = getattr(value, "__qualname__", "<unnamed>")
    if "<" in name or not getattr(sys.modules.get(value.__module__), "__file__", None):
        raise SimulationError(f"{what} must be defined at the top level of a file, so that a browser can import it.")
    return f"{_module_name(value.__module__)}:{name}"


def _module_name(name: str) -> str:
    return SCRIPT_MODULE if name in ("__main__", "__mp_main__") else name


def _zipped(entries: Mapping[str, bytes]) -> bytes:
    """Without dates, and without compression, which HTTP does better over all files at once."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(entries):
            archive.writestr(zipfile.ZipInfo(name), entries[name])
    return buffer.getvalue()


def _warn(
    listing: RuleFiles, contents: Mapping[RuleFile, bytes], modules: Collection[str], withheld: Sequence[str]
) -> None:
    """Of what may fail only later. What fails on import is found by `prepare_rules`."""
    own = {*modules, *(part for file in contents for part in (file.path.stem, file.path.parent.name))}
    warnings = [f"{name} isn't served, since it holds a secret or is the server's own file" for name in withheld]
    warnings += [
        f"{_shown(file)} imports {module}, which a browser lacks"
        for file, content in contents.items()
        if file.path.suffix == ".py"
        for module in missing_imports(normalized(content), own)
    ]
    warnings += [
        f"The rules read {path}, which isn't served unless rule_sources() has it" for path in listing.unlisted(())
    ]
    for warning in warnings[:_MAX_WARNINGS]:
        log.warning("%s. Browsers fail if a client's rules need it.", warning)


def _shown(file: RuleFile) -> str:
    return file.name + (f" of the mod {file.owner!r}" if file.owner else "")
