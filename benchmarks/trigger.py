"""Times a trivial Python agent from its trigger to its output, as an API client sees it.

    .venv/bin/python -m benchmarks.trigger [TRIGGERS]

It starts a server of its own, on PostgreSQL under bin/with-postgres. Every trigger is a new
confined process. It fails if the median is over 400 ms.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.office import Office
from tests.support.server import Server

TARGET_MS = 400
AGENT = """
from pydantic import BaseModel
from paperclip_kit import Run, define_agent

class Number(BaseModel):
    value: int

@define_agent
def double(request: Number, run: Run) -> Number:
    return Number(value=2 * request.value)
"""


def milliseconds(office, agent, value):
    began = time.perf_counter()
    reply = office.api.post(f"/agents/{agent['id']}/trigger?wait=60", 200, value=value)
    took = 1000 * (time.perf_counter() - began)
    assert reply["output"] == {"value": 2 * value}, reply
    time.sleep(0.2)  # so that the last run's tidying is not counted against the next
    return took


def main(triggers=50):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "double.py")
        file.write_text(AGENT)
        server = Server(Path(folder, "server"))
        try:
            office = Office(server.start().api)
            agent = office.hire({"file": str(file)}, adapterType="python")
            first, *rest = (milliseconds(office, agent, value) for value in range(triggers + 1))
        finally:
            server.remove()
    median, high = statistics.median(rest), statistics.quantiles(rest, n=20)[-1]
    print(f"The first, which also reads the function's schema: {first:.0f} ms")
    print(f"{triggers} more: least {min(rest):.0f} ms, median {median:.0f} ms, p95 {high:.0f} ms")
    return median > TARGET_MS


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
