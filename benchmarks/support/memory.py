"""Peak memory, as Linux keeps it."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path


def peaks_of_tree(process: int) -> Iterator[int]:
    """The highest resident memory of a process and of each of its descendants, in bytes."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for kilobytes in re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text()):
            yield int(kilobytes) * 1024
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from peaks_of_tree(int(child))
