"""A real server on the data: its start, its idleness, and its latency under pressure."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

import aiohttp

from benchmarks.wide.installation import Installation
from tests.support.office import Office, sh

IDLE_SECONDS = 30
PROBE_SECONDS = 9
SOCKETS = 500
# 19 MB every second, until it is stopped.
FLOOD = f"while :; do yes {'x' * 94} | head -n 200000; sleep 1; done"


@dataclass
class Latency:
    median_ms: float
    p95_ms: float
    count: int


@dataclass
class Served:
    start_seconds: float
    idle_percent: float
    latencies: dict[str, Latency]


def serve(site: Installation) -> Served:
    site.start().stop()
    began = time.perf_counter()
    site.start()
    start_seconds = time.perf_counter() - began
    time.sleep(2)
    before = _cpu_seconds(site)
    time.sleep(IDLE_SECONDS)
    idle_percent = 100 * (_cpu_seconds(site) - before) / IDLE_SECONDS
    latencies = asyncio.run(_under_pressure(site))
    site.stop()
    return Served(start_seconds, idle_percent, latencies)


def _cpu_seconds(site: Installation) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in site.processes())


async def _under_pressure(site: Installation) -> dict[str, Latency]:
    office = Office(site.api, existing=site.api.get("/companies")[0])
    task, headers = office.task(), {"Authorization": f"Bearer {site.token}"}
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(
        site.url, connector=connector, headers=headers, raise_for_status=True
    ) as http:

        async def ask(number: int) -> None:
            """One in ten is a comment, which every socket is told of."""
            path = f"/api/issues/{task['id']}"
            comment = {"body": f"Note {number}"}
            request = http.get(path) if number % 10 else http.post(f"{path}/comments", json=comment)
            async with request as reply:
                await reply.read()

        latencies = {"at rest": await _probe(ask)}
        async with AsyncExitStack() as stack:
            address = f"/api{office.path}/events/ws"
            sockets = [
                await stack.enter_async_context(http.ws_connect(address)) for _ in range(SOCKETS)
            ]
            latencies[f"with {SOCKETS} sockets"] = await _probe(ask)
            for socket in sockets:
                assert (await socket.receive_json(timeout=30))["type"]
        agent = office.hire(sh(FLOOD), name=f"Talker {time.time_ns()}")
        run = office.wake(agent)
        latencies["in a log flood"] = await _probe(ask)
        flooded = office.run(run)
        site.api.post(f"/agents/{agent['id']}/terminate")
        assert flooded["status"] == "running" and flooded["logBytes"] > 19e6, flooded["error"]
    return latencies


async def _probe(ask: Callable[[int], Awaitable[None]]) -> Latency:
    """Twenty requests a second."""
    samples: list[float] = []
    end = time.perf_counter() + PROBE_SECONDS
    while (began := time.perf_counter()) < end:
        await ask(len(samples))
        samples.append(1000 * (time.perf_counter() - began))
        await asyncio.sleep(0.05)
    return Latency(
        statistics.median(samples), statistics.quantiles(samples, n=20)[-1], len(samples)
    )
