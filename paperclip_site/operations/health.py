from datetime import timedelta

from django.db.models import Min
from django.utils import timezone
from django_q.models import OrmQ

from companies.activity.tasks import SHARED_QUEUE
from runs.engine import hosts

LONGEST_DELAY = timedelta(seconds=90)


def task_delay() -> timedelta:
    """How long the most overdue task has waited for the task cluster."""
    due = OrmQ.objects.filter(key=SHARED_QUEUE).aggregate(first=Min("lock"))["first"]
    return max(timezone.now() - due, timedelta()) if due else timedelta()


def engine_problem() -> str:
    if not hosts.alive().exists():
        return "No machine is running agents."
    return "Queued work is not being taken up." if task_delay() > LONGEST_DELAY else ""
