"""Which rules a game runs: compared in the handshake, and kept in every snapshot."""

import re
from typing import Annotated

import msgspec

# What downloads and copies add to a folder's name.
_FOLDER_ENDING = re.compile(r"[-_ ](main|master|copy|v?\d.*|\(\d+\))$")
_Label = Annotated[str, msgspec.Meta(max_length=100)]


class ModVersion(msgspec.Struct, frozen=True, array_like=True):
    name: _Label
    version: _Label
    fingerprint: _Label


class Rules(msgspec.Struct, frozen=True, array_like=True):
    name: _Label
    version: int
    fingerprint: _Label
    mods: Annotated[tuple[ModVersion, ...], msgspec.Meta(max_length=100)] = ()


def renamed_mods(ours: Rules, theirs: Rules) -> dict[str, str]:
    """Their name for each of our mods that they seem to have under another: with the same code, or a like name."""
    our_names, their_names = ({mod.name for mod in rules.mods} for rules in (ours, theirs))
    renamed: dict[str, str] = {}
    for mod in (mod for mod in ours.mods if mod.name not in their_names):
        for other in theirs.mods:
            is_free = other.name not in our_names and other.name not in renamed.values()
            if is_free and (other.fingerprint == mod.fingerprint or _stem(other.name) == _stem(mod.name)):
                renamed.setdefault(mod.name, other.name)
    return renamed


def _stem(name: str) -> str:
    return _FOLDER_ENDING.sub("", name.lower())


def describe_difference(ours: Rules, theirs: Rules, *, we: str, they: str) -> str | None:
    """Say how two sets of rules differ, calling their holders `we` and `they`; None if they are the same."""
    if ours.name != theirs.name:
        return f"{we} runs the simulation {ours.name!r}, but {they} runs {theirs.name!r}"
    differences = []
    if ours.version != theirs.version:
        differences.append(f"{we} has version {ours.version} of the rules, but {they} has {theirs.version}")
    elif ours.fingerprint != theirs.fingerprint:
        differences.append(
            f"the code of the rules differs ({we} has {ours.fingerprint}, {they} has {theirs.fingerprint})"
        )
    their_mods = {mod.name: mod for mod in theirs.mods}
    renamed = renamed_mods(ours, theirs)
    for mod in ours.mods:
        other = their_mods.pop(renamed.get(mod.name, mod.name), None)
        if other and mod.name in renamed:
            differences.append(
                f"{we} has the mod {mod.name!r}, which {they} seems to have as {other.name!r} (a mod is called by its "
                f"NAME, or else by its folder or file: rename {other.name!r} to {mod.name!r})"
            )
        elif other is None:
            differences.append(f"{we} has the mod {mod.name!r}, which {they} lacks")
        elif other.version != mod.version:
            differences.append(f"{we} has version {mod.version} of {mod.name!r}, but {they} has {other.version}")
        elif other.fingerprint != mod.fingerprint:
            differences.append(f"the code of the mod {mod.name!r} differs")
    differences += [f"{they} has the mod {name!r}, which {we} lacks" for name in their_mods]
    if not differences and ours != theirs:
        differences.append("the mods are loaded in different orders")
    return "; ".join(differences) or None
