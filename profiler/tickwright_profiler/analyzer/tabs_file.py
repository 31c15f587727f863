"""Reads Analyzer.xml, in which a mod or a host lists tabs of things to time."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from tickwright_profiler.analyzer.targets import Mode, Target
from tickwright_proto.errors import TickwrightError
from tickwright_proto.text import decode_file
from tickwright_simulation.mods import Mod

FILE_NAME = "Analyzer.xml"
MAX_BYTES = 128 * 1024
MAX_NAMES = 500
MAX_TABS = 64

_LISTS: dict[str, Mode] = {"types": "functions", "methods": "functions", "nestedtypes": "nested"}
# A declared UTF counts for nothing, since editors change a file's encoding and leave its declaration as it was.
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w-]+)""")


class TabsFileError(TickwrightError):
    """A file of tabs can't be read at all."""


class Tab(msgspec.Struct):
    title: str
    targets: list[Target]
    problems: dict[str, str] = {}
    """What the file holds for this tab that was left out, each with the reason."""


def tabs_of_mods(mods: Iterable[Mod]) -> list[Tab]:
    """A file that can't be read gives an empty tab that says why."""
    tabs = []
    for mod in mods:
        if path := _tabs_file_in(mod.source):
            try:
                own = read_tabs(path)
            except TabsFileError as error:
                own = [Tab(FILE_NAME, [], {str(path): str(error)})]
            tabs += [Tab(f"{mod.name}: {tab.title}", tab.targets, tab.problems) for tab in own]
    return tabs[:MAX_TABS]


def _tabs_file_in(folder: Path) -> Path | None:
    """A mod's file of tabs, in any letter case, since it was perhaps written where case doesn't matter."""
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((file for file in files if file.name.lower() == FILE_NAME.lower()), None)


def read_tabs(path: Path) -> list[Tab]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TabsFileError(f"{path} can't be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise TabsFileError(f"{path} is larger than {MAX_BYTES // 1024} KB.")
    declared = _DECLARED_ENCODING.match(data)
    root = _parse(decode_file(data, declared[1].decode()) if declared else decode_file(data), path)
    if _tag(root) != "analyzer":
        raise TabsFileError(f"{path} must start with <Analyzer>, not <{_written_tag(root)}>.")
    tabs = [_tab(_title(element), list(element), element.text) for element in root if not _is_list(element)]
    if loose := [element for element in root if _is_list(element)]:
        tabs.append(_tab(path.resolve().parent.name, loose, None))
    if not tabs:
        raise TabsFileError(f"{path} has no tabs: put an element for each inside <Analyzer>.")
    if len(tabs) > MAX_TABS:
        raise TabsFileError(f"{path} has more than {MAX_TABS} tabs.")
    if sum(len(tab.targets) for tab in tabs) > MAX_NAMES:
        raise TabsFileError(f"{path} lists more than {MAX_NAMES} names; name whole classes or modules instead.")
    return tabs


def _parse(text: str, path: Path) -> ElementTree.Element:
    if not text.strip():
        raise TabsFileError(f"{path} is empty.")
    # People rule off sections with dashes, which XML forbids in a comment. The lines stay, for the errors' sake.
    text = re.sub(r"<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.DOTALL)
    if "<!ENTITY" in text:
        raise TabsFileError(f"{path} declares entities, which a file of tabs may not.")
    # The declaration has served its purpose, and is an error wherever a comment or an empty line precedes it.
    text = re.sub(r"<\?xml\s[^>\n]*\?>", "", text, flags=re.IGNORECASE).strip("\ufeff\x1a\0")
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        reason, line = str(error).partition(":")[0], error.position[0]
        lines = text.splitlines()
        written = lines[line - 1].strip()[:80] if line <= len(lines) else ""
        hint = "; a tab's element can have no spaces in its name" if re.match(r"</?\w+( \w+)+>", written) else ""
        shown = f" ({written!r})" if written else ""
        raise TabsFileError(f"{path} isn't valid XML at line {line}{shown}: {reason}{hint}.") from error


def _tab(title: str, lists: list[ElementTree.Element], stray_text: str | None) -> Tab:
    tab = Tab(title, [Target(name) for name in _names(stray_text)])
    for element in lists:
        if mode := _mode(element) or ("functions" if _tag(element) == "li" else None):
            tab.targets += [Target(name, mode) for text in element.itertext() for name in _names(text)]
        else:
            tag = f"<{_written_tag(element)}>"
            tab.problems[tag] = f"{tag} is not <Types>, <Methods> or <NestedTypes>."
    tab.targets = list(dict.fromkeys(tab.targets))
    return tab


def _names(text: str | None) -> list[str]:
    """One element may hold several names, and a name may be followed by its parameters."""
    bare = re.sub(r"\s*([:.])\s*", r"\1", re.sub(r"\([^()]*\)", "", text or ""))
    return re.findall(r"[^\s,;\u200b\ufeff]+", bare)


def _is_list(element: ElementTree.Element) -> bool:
    # A tab may itself be called Methods.
    return _mode(element) is not None and not any(map(_mode, element))


def _mode(element: ElementTree.Element) -> Mode | None:
    return _LISTS.get(_tag(element)) or _LISTS.get(_tag(element) + "s")


def _title(element: ElementTree.Element) -> str:
    attributes = {name.lower(): value for name, value in element.attrib.items()}
    return attributes.get("name") or _written_tag(element)


def _written_tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _tag(element: ElementTree.Element) -> str:
    return re.sub(r"[-_]", "", _written_tag(element)).lower()
