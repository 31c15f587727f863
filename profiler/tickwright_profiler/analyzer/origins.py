"""Says where a function comes from: its mod, module, file and line."""

from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

from tickwright_profiler.analyzer.targets import Timeable, python_function, timeable, written_code
from tickwright_profiler.analyzer.trampolines import FILENAME
from tickwright_simulation.mods import CORE
from tickwright_simulation.simulation import Simulation

_OWN_FOLDER = str(Path(__file__).parent)


class Origin(NamedTuple):
    mod: str = CORE
    package: str = ""
    function: str = ""
    file: str = ""
    line: int = 0

    @property
    def target(self) -> str:
        return f"{self.package}:{self.function}"


class Origins:
    def __init__(self, simulation: Simulation) -> None:
        self._sources = [(mod.source.resolve(), mod.name) for mod in simulation.mods]
        self._mods_by_file: dict[str, str] = {}
        self._adders: dict[Timeable, set[str]] = {}
        for roster in simulation.rosters:
            for name, function in roster.functions.items():
                self._adders.setdefault(timeable(function), set()).add(roster.owners[name])

    def of_function(self, function: Timeable) -> Origin:
        """Core code that only one mod put on a roster, such as the giver made for its building, is that mod's."""
        origin = self.of(written_code(function), str(python_function(function).__module__))
        adders = self._adders.get(function, set())
        return origin._replace(mod=min(adders)) if origin.mod == CORE and len(adders) == 1 else origin

    def of(self, code: CodeType, module: str) -> Origin:
        return Origin(self.mod_of(code.co_filename), module, code.co_qualname, code.co_filename, code.co_firstlineno)

    def mod_of(self, file: str) -> str:
        if file not in self._mods_by_file:
            path = Path(file).resolve()
            owners = (name for source, name in self._sources if path.is_relative_to(source))
            self._mods_by_file[file] = CORE if file.startswith("<") else next(owners, CORE)
        return self._mods_by_file[file]


def is_analyzer_file(file: str) -> bool:
    return file == FILENAME or file.startswith(_OWN_FOLDER)


def caller_of(frame: FrameType, *, skip: int) -> FrameType:
    """Go up past the analyzer's own frames and `skip` others."""
    while frame.f_back and (skip or is_analyzer_file(frame.f_code.co_filename)):
        skip -= not is_analyzer_file(frame.f_code.co_filename)
        frame = frame.f_back
    return frame
