"""Shorthand for tests about issues."""

from datetime import timedelta

from django.utils import timezone

from agents.issues.models import Issue
from agents.wakes.models import Wake
from companies.notices.models import Alert
from runs.models import Run


def at(issue, rest=""):
    return f"/issues/{issue['id']}{rest}"


def ids(rows):
    return [row["id"] for row in rows]


def later(**span):
    return (timezone.now() + timedelta(**span)).isoformat()


def claim(agent, *statuses):
    return {"agentId": agent["id"], "expectedStatuses": list(statuses or ["todo"])}


def stage(*who, kind="review"):
    """Participants are agents, or people's API clients."""
    return {
        "type": kind,
        "participants": [
            {"type": "agent", "agentId": each["id"]}
            if isinstance(each, dict)
            else {"type": "user", "userId": str(each.user.pk)}
            for each in who
        ],
    }


def gated(*stages):
    return {"executionPolicy": {"stages": list(stages)}}


def end_run(api):
    """Ends a run that `cast.in_run` began, and frees what it held."""
    Run.objects.filter(pk=api.run_id).update(status="succeeded")
    held = Issue.objects.filter(execution_run_id=api.run_id)
    held.update(execution_run=None, checkout_run=None, eviction="")


def forget_wakes():
    Wake.objects.all().delete()


def open_alerts(issue):
    alerts = Alert.objects.filter(issue_id=issue["id"], closed_at=None)
    return list(alerts.values_list("kind", flat=True))
