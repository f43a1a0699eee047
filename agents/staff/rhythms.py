"""An agent's heartbeat policy as people speak of it."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.timesince import timeuntil
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.staff.policy import Policy
from companies.org.amounts import MICROS_PER_CENT, format_money

RHYTHMS = {
    "work": (_("When given work"), _("Starts when it gets a task, a message or an answer.")),
    "timer": (_("On a timer"), _("Also looks at its work at regular times.")),
    "cautious": (_("Cautious"), _("Runs only when you press Run now.")),
}
LABELS = {
    "rhythm": _("When it works"),
    "at_once": _("Runs at once"),
    "daily_runs": _("Most runs a day"),
    "daily_tokens": _("Most tokens a day"),
    "daily_spend": _("Most spend a day"),
}


def rhythm_of(policy: Policy) -> str:
    if policy.timer_sec:
        return "timer"
    return "work" if "assignment" in policy.wakes_on else "cautious"


def rhythm_in_words(policy: Policy) -> str:
    if not policy.timer_sec:
        return str(RHYTHMS[rhythm_of(policy)][0])
    now = timezone.now()
    span = timeuntil(now + timedelta(seconds=policy.timer_sec), now)
    if policy.timer_sec < 60:
        span = gettext("%(seconds)s s") % {"seconds": policy.timer_sec}
    if policy.skips_idle_timers:
        return gettext("On a timer, %(span)s apart") % {"span": span}
    return gettext("On a timer, %(span)s apart, even with nothing to do") % {"span": span}


def policy_in_words(policy: Policy) -> dict[str, str]:
    def most(number: int | None, written: Any = "{:,}".format) -> str:
        return gettext("No limit") if number is None else written(number)

    words = {
        "rhythm": rhythm_in_words(policy),
        "at_once": str(policy.max_concurrent_runs),
        "daily_runs": most(policy.max_daily_runs),
        "daily_tokens": most(policy.max_daily_tokens),
        "daily_spend": most(
            policy.max_daily_cost_cents, lambda cents: format_money(cents * MICROS_PER_CENT)
        ),
    }
    return {str(LABELS[name]): text for name, text in words.items()}
