import asyncio


async def until(condition, seconds=60):
    """Let the event loop run until the condition holds, and return its value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):  # noqa: ASYNC110 - any condition, so there is no event to wait on
            await asyncio.sleep(0.005)
    return value
