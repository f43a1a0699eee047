"""Which lines of the audit trail are news to people, and how each is put."""

from collections.abc import Callable
from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from companies.activity.models import Activity
from companies.base.api.wire import Json, timestamp
from companies.base.language import retold
from companies.notices.models import Alert, Topic
from companies.org.amounts import MICROS_PER_CENT, format_money
from companies.org.credentials import public_url


@dataclass(frozen=True)
class News:
    topic: str
    title: str
    url: str
    text: str = ""
    # When it is for one person, other people's mailboxes leave it out.
    user_id: str | None = None

    def as_notice(self, line: Activity) -> Json:
        return {
            "topic": self.topic,
            "event": line.action,
            "title": one_line(self.title)[:300],
            "text": self.text[:2000],
            "url": self.url,
            "entityType": line.entity_type,
            "entityId": line.entity_id,
            "createdAt": timestamp(line.created_at),
        }


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def page_url(view: str, *ids: object) -> str:
    return public_url(reverse(f"admin:{view}", args=ids))


def _names(line: Activity) -> dict[str, str]:
    return {"who": line.actor_name, "what": line.entity_name}


def _request(line: Activity, details: Json) -> News:
    title = _("%(who)s asks for a decision: %(what)s") % _names(line)
    cents = details.get("amountCents")
    text = _("Amount: %s") % format_money(cents * MICROS_PER_CENT) if cents else ""
    return News(Topic.REQUESTS, title, page_url("approvals_approval_change", line.entity_id), text)


def _question(line: Activity, details: Json) -> News | None:
    if details.get("addresseeAgentId"):
        return None
    title = _("%(who)s has a question on %(what)s") % _names(line)
    url = page_url("issues_issue_change", line.entity_id)
    return News(Topic.QUESTIONS, title, url, details.get("title") or details.get("prompt") or "")


def _budget(line: Activity, details: Json) -> News:
    text = _("%(spent)s of %(limit)s is spent.") % {
        "spent": format_money(details["amountObserved"] * MICROS_PER_CENT),
        "limit": format_money(details["amountLimit"] * MICROS_PER_CENT),
    }
    return News(Topic.WARNINGS, line.entity_name, page_url("budgets_table"), text)


def _alert(line: Activity, details: Json) -> News | None:
    still_open = Alert.objects.filter(pk=line.entity_id, closed_at=None)
    alert = still_open.select_related("agent", "issue").first()
    if alert is None:
        return None
    url = page_url("index")
    if alert.page:
        url = public_url(alert.page)
    elif alert.kind == Alert.Kind.UNPRICED:
        url = page_url("budgets_prices")
    elif alert.issue_id:
        url = page_url("issues_issue_change", alert.issue_id)
    elif alert.run_id:
        url = page_url("runs_run_change", alert.run_id)
    topic = Topic.WARNINGS if alert.kind == Alert.Kind.UNPRICED else Topic.FAILURES
    about = ", ".join(str(each) for each in (alert.agent, alert.issue) if each)
    title = ": ".join(filter(None, [str(alert.get_kind_display()), about]))
    return News(topic, title, url, retold(alert.message))


def _task(line: Activity, details: Json) -> News | None:
    user_id = details.get("assigneeUserId")
    if details.get("status") == "done" and line.action == "issue.updated":
        topic, title, user_id = Topic.FINISHED, _("%(who)s finished %(what)s"), None
    elif details.get("status") == "in_review" and not details.get("assigneeAgentId"):
        topic, title = Topic.REQUESTS, _("%(what)s is ready for review")
    elif user_id:
        topic, title = Topic.REQUESTS, _("%(who)s handed %(what)s to a person")
    else:
        return None
    url = page_url("issues_issue_change", line.entity_id)
    return News(topic, title % _names(line), url, user_id=user_id)


READERS: dict[str, Callable[[Activity, Json], News | None]] = {
    "approval.created": _request,
    "approval.resubmitted": _request,
    "issue.thread_interaction_created": _question,
    "budget.soft_threshold_crossed": _budget,
    "budget.hard_threshold_crossed": _budget,
    "alert.raised": _alert,
    "issue.created": _task,
    "issue.updated": _task,
}


def news_in(line: Activity) -> News | None:
    return READERS[line.action](line, line.details or {})
