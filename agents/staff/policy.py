"""An agent's heartbeat policy: `runtimeConfig.heartbeat`, with its defaults."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from companies.base.api.bodies import NULLABLE, OPTIONAL, Body, Flag, Whole

LONGEST_INTERVAL_SEC = 366 * 24 * 3600


class HeartbeatBody(Body):
    ignored = frozenset({"cooldownSec"})

    enabled = Flag(**OPTIONAL)
    interval_sec = Whole(max_value=LONGEST_INTERVAL_SEC, **OPTIONAL)
    wake_on_demand = Flag(**OPTIONAL)
    wake_on_assignment = Flag(**OPTIONAL)
    wake_on_on_demand = Flag(**OPTIONAL)
    wake_on_automation = Flag(**OPTIONAL)
    max_concurrent_runs = Whole(min_value=1, max_value=1000, **OPTIONAL)
    skip_timer_when_no_actionable_work = Flag(**OPTIONAL)
    max_daily_runs = Whole(**NULLABLE)
    max_daily_cost_cents = Whole(**NULLABLE)
    max_daily_tokens = Whole(max_value=2**53, **NULLABLE)


class RuntimeConfigBody(Body):
    ignored = frozenset({"modelProfiles"})

    heartbeat = HeartbeatBody(**OPTIONAL)


@dataclass(frozen=True)
class Policy:
    timer_sec: int
    wakes_on: frozenset[str]
    max_concurrent_runs: int
    skips_idle_timers: bool
    max_daily_runs: int | None
    max_daily_cost_cents: int | None
    max_daily_tokens: int | None

    @property
    def daily_limits(self) -> tuple[int | None, ...]:
        return self.max_daily_runs, self.max_daily_cost_cents, self.max_daily_tokens

    @classmethod
    def of(cls, runtime_config: dict[str, Any]) -> Policy:
        given = runtime_config.get("heartbeat", {})
        timer_sec = given.get("intervalSec", 0) if given.get("enabled") else 0
        by_default = given.get("wakeOnDemand", True)
        switches = {
            "timer": timer_sec > 0,
            "assignment": given.get("wakeOnAssignment", by_default),
            "on_demand": given.get("wakeOnOnDemand", by_default),
            "automation": given.get("wakeOnAutomation", by_default),
        }
        return cls(
            timer_sec=timer_sec,
            wakes_on=frozenset(source for source, is_on in switches.items() if is_on),
            max_concurrent_runs=given.get("maxConcurrentRuns", 1),
            skips_idle_timers=given.get("skipTimerWhenNoActionableWork", True),
            max_daily_runs=given.get("maxDailyRuns"),
            max_daily_cost_cents=given.get("maxDailyCostCents"),
            max_daily_tokens=given.get("maxDailyTokens"),
        )
