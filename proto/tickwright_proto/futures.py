"""Settling a future that its holder may have cancelled, or may never look at."""

import asyncio
from typing import TypeVar

from tickwright_proto.errors import TickwrightError

Result = TypeVar("Result")


def resolve(future: asyncio.Future[Result], result: Result) -> None:
    if not future.done():
        future.set_result(result)


def fail(future: asyncio.Future[Result], reason: str) -> None:
    if not future.done():
        future.set_exception(TickwrightError(reason))
        # Marks it as seen: sending without waiting for the answer is fine, and needs no warning from asyncio.
        future.exception()
