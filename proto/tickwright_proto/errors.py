"""Failures that a user can act on. Their text is a whole sentence that names the cause."""


class TickwrightError(Exception):
    """The base of every failure that Tickwright explains rather than crashes on."""


class SettingsError(TickwrightError):
    """A setting is unknown, malformed or out of range."""


class ProtocolError(TickwrightError):
    """A peer sent something malformed, oversized or out of turn."""


class SnapshotError(TickwrightError):
    """A snapshot is damaged or doesn't fit these rules."""


class SaveError(TickwrightError):
    """A save can't be opened, read or written."""


class TransportError(TickwrightError):
    """A port can't be opened, a server can't be reached, or a link is gone."""


class SimulationError(TickwrightError):
    """The rules or a mod are declared wrongly, or raised."""
