"""The event loop inside which all of a notebook's code runs, as it does in a kernel."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any


class Loop:
    """All code shares one context, where NumPy and ``decimal`` keep their settings."""

    def __init__(self) -> None:
        self._loop, self._context = asyncio.new_event_loop(), contextvars.copy_context()
        asyncio.set_event_loop(self._loop)

    def is_idle(self) -> bool:
        return not asyncio.all_tasks(self._loop)

    def call(self, work: Callable[[], Any]) -> Any:
        if self._loop.is_running():
            return work()

        async def inside() -> tuple[Any, BaseException | None]:
            try:
                return self._context.run(work), None
            except BaseException as exception:  # a coroutine would turn StopIteration into another
                return None, exception

        value, exception = self._loop.run_until_complete(inside())
        if exception is not None:
            raise exception
        return value

    def finish(self, cell: Awaitable[Any]) -> Any:
        """Runs a cell that awaits. Its task has a copy of the context, which then takes over."""

        async def inside() -> Any:
            try:
                return await cell
            finally:
                self._context = contextvars.copy_context()

        return self._context.run(self._loop.run_until_complete, inside())
