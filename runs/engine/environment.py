"""The variables that a run is given."""

import os
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings

from companies.base.api.wire import Json, dumps
from runs.authentication import run_token
from runs.models import Run

HOST_VARIABLES = """
    PATH LANG LANGUAGE LC_ALL LC_CTYPE TZ TERM USER LOGNAME SHELL
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
""".split()  # noqa: SIM905
# One variable may hold 128 KiB. Past this, the payload says to fetch the rest.
MAX_PAYLOAD_TEXT = 16_000
_FROM_CONTEXT = {
    "PAPERCLIP_TASK_ID": "issueId",
    "PAPERCLIP_WAKE_REASON": "wakeReason",
    "PAPERCLIP_WAKE_COMMENT_ID": "wakeCommentId",
    "PAPERCLIP_APPROVAL_ID": "approvalId",
    "PAPERCLIP_APPROVAL_STATUS": "approvalStatus",
}


def from_host(also: Iterable[str] = ()) -> dict[str, str]:
    env = {name: os.environ[name] for name in (*HOST_VARIABLES, *also) if name in os.environ}
    if any(name.lower() in ("http_proxy", "https_proxy") for name in env):
        direct = [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1,localhost,::1"]
        env["no_proxy"] = env["NO_PROXY"] = ",".join(filter(None, direct))
    return {"PATH": os.defpath} | env


def for_run(run: Run, cwd: Path) -> dict[str, str]:
    env = {
        "PAPERCLIP_AGENT_ID": str(run.agent_id),
        "PAPERCLIP_COMPANY_ID": str(run.company_id),
        "PAPERCLIP_RUN_ID": str(run.pk),
        "PAPERCLIP_API_URL": settings.API_URL,
        "PAPERCLIP_API_KEY": run_token(run),
        "PAPERCLIP_WORKSPACE_CWD": str(cwd),
        "PAPERCLIP_WAKE_PAYLOAD_JSON": dumps(_wake_payload(run)).decode(),
    }
    env |= {
        name: str(run.context[key]) for name, key in _FROM_CONTEXT.items() if run.context.get(key)
    }
    if linked := run.context.get("issueIds"):
        env["PAPERCLIP_LINKED_ISSUE_IDS"] = ",".join(linked)
    return env


def mcp_server(run_env: dict[str, str]) -> Json:
    headers = {"Authorization": f"Bearer {run_env['PAPERCLIP_API_KEY']}"}
    return {"url": f"{settings.API_URL}/api/mcp", "headers": headers}


def _wake_payload(run: Run) -> Json:
    issue, comment_ids = run.issue, run.context.get("wakeCommentIds", [])
    room = MAX_PAYLOAD_TEXT
    comments = []
    if issue and comment_ids:
        for comment in issue.comments.filter(pk__in=comment_ids).order_by("created_at"):
            comments.append(
                {
                    "id": comment.pk,
                    "body": comment.body[: max(room, 0)],
                    "author": {"type": comment.author_type, "name": comment.author_name[:60]},
                    "createdAt": comment.created_at,
                }
            )
            room -= len(comment.body)
    fields = ("id", "identifier", "title", "status", "priority")
    return {
        "reason": run.context["wakeReason"],
        "reasons": [(wake["reason"] or "")[:80] for wake in run.context["wakes"]],
        "issue": issue and {name: getattr(issue, name) for name in fields},
        "comments": comments,
        "commentIds": comment_ids,
        "checkedOutByHarness": issue is not None and issue.checkout_run_id == run.pk,
        "fallbackFetchNeeded": room < 0,
    }
