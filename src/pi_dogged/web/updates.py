"""Keeping an open page current: server-sent events that carry the parts that changed."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from pi_dogged.domain.sanitize.shown import shown
from pi_dogged.infra.errors import DoggedError
from pi_dogged.web.page import BadAddressError, Page, Parts, Reading, Region
from pi_dogged.web.source import Source

_HEARTBEAT_S = 10
_LIVENESS_S = 5  # A Pi that is killed writes no event.
_STALE_S = 300  # The filter's period moves on.
_LEAST_REST_S = 0.05


class Updates:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._change = asyncio.Event()
        self._closed = False

    def announce(self) -> None:
        self._change.set()
        self._change = asyncio.Event()

    def close(self) -> None:
        self._closed = True
        self.announce()

    async def stream(self, page: Page) -> AsyncIterator[str]:
        """It begins with every part, so a page that was cut off needs nothing else to catch up."""
        pending, sent, problems, ready = Parts(), Parts(), dict[Region, str](), asyncio.Event()

        def offer(region: Region, parts: Parts, problem: str = "") -> None:
            problems[region] = shown(problem)
            pending.update(parts, problem=max(problems.values()) or shown(self._source.problem))
            ready.set()

        async def keep_current(region: Region) -> None:
            while not self._closed:
                change, began = self._change, time.monotonic()
                try:
                    reading = await run_in_threadpool(self._read, region)
                    offer(region, await run_in_threadpool(reading.now))
                except (DoggedError, BadAddressError, OSError) as error:
                    offer(region, {}, f"This is out of date: {error}")
                    reading = Reading({}, dict)
                # A busy journal gets at most two thirds of a core's time.
                await asyncio.sleep(max(_LEAST_REST_S, (time.monotonic() - began) / 2))
                if not reading.ticking:
                    await _is_set_within(change, _STALE_S)
                    continue
                while time.monotonic() - began < _LIVENESS_S and not await _is_set_within(change, reading.tick_s):
                    if parts := await run_in_threadpool(reading.ticking):
                        offer(region, parts)

        tasks = [asyncio.create_task(keep_current(region)) for region in page.regions]
        for task in tasks:
            task.add_done_callback(lambda _: ready.set())
        try:
            spoke = 0.0
            while not any(task.done() and not task.result() for task in tasks):
                ready.clear()
                news = {name: html for name, html in pending.items() if sent.get(name) != html}
                pending.clear()
                if news or time.monotonic() - spoke >= _HEARTBEAT_S:
                    sent, spoke = sent | news, time.monotonic()
                    yield f"data: {json.dumps(news)}\n\n"
                await _is_set_within(ready, _HEARTBEAT_S)
        finally:
            for task in tasks:
                task.cancel()

    def _read(self, region: Region) -> Reading:
        with self._source.opened() as index:
            return region(index)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
