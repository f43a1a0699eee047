"""The exports that are pages or routes. Each is asked for by a process of its own."""

from datetime import timedelta

from django.utils import timezone

from agents.budgets.periods import Days
from benchmarks.wide.doors.visit import browser_of, undone
from companies.org.credentials import board_token_create, first_owner
from companies.org.models import Company


def download(*, what: str, days: int) -> None:
    """Prints the file's size."""
    period, since = Days.latest(days), timezone.now() - timedelta(days=days)
    with undone():
        browser = browser_of(first_owner())
        if what == "package":
            token = board_token_create(user=first_owner(), name="benchmark")
            reply = browser.post(
                f"/api/companies/{Company.objects.earliest('created_at').pk}/export",
                {"include": {"projects": True, "skills": True}},
                content_type="application/json",
                headers={"authorization": f"Bearer {token}"},
            )
        elif what == "activity":
            reply = browser.get("/admin/activity/activity/export/", {"created_at__gte": since})
        else:
            query = {"as": what, "first": period.first, "last": period.last}
            reply = browser.get("/admin/budgets/limit/export/", query)
        assert reply.status_code == 200, reply
        print(sum(map(len, reply)))
