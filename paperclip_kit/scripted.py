"""The demo's agents. They follow this script and use no model, but their API calls are real.

A manager splits a task that is a list among its reports, and closes it when they are done. Anyone
else measures the text of the brief and writes up what it found.
"""

import os
import re
import time
from collections import Counter
from typing import Any

from paperclip_kit.client import Client
from paperclip_kit.report import report

Json = dict[str, Any]

# Long enough for a person to watch the steps arrive.
PACE_SECONDS = 0.6
SIGNATURE = "\n\n*Scripted demo agent: no model wrote this.*"


class NarratedClient(Client):
    calls = 0

    def call(self, method: str, path: str, body: Any = None) -> Any:
        self.calls += 1
        report("tool_call", id=self.calls, name=f"{method} {path.split('/')[-1][:24]}", input=body)
        answer = super().call(method, path, body)
        shown = f"{len(answer)} rows" if isinstance(answer, list) else answer.get("status", "ok")
        report("tool_result", id=self.calls, output=shown)
        return answer


def say(text: str) -> None:
    report("message", text=text)
    time.sleep(PACE_SECONDS)


def list_items(text: str) -> list[str]:
    return re.findall(r"^\s*(?:[-*]|\d+[.)])\s+(.+)$", text, re.MULTILINE)


def review_of(text: str) -> str:
    words = re.findall(r"\w[\w'’-]*", text)
    sentences = [part for part in re.split(r"[.!?。！？]+\s*|\n+", text) if part.strip()]
    longest = max(sentences, key=len, default="")
    common = Counter(word.lower() for word in words if len(word) > 4).most_common(3)
    return (
        "| Measure | Result |\n|---|---|\n"
        f"| Words | {len(words)} |\n"
        f"| Sentences | {len(sentences)} |\n"
        f"| Words per sentence | {len(words) / max(len(sentences), 1):.1f} |\n"
        f"| Key words | {', '.join(word for word, _count in common) or 'none'} |\n\n"
        f"The longest sentence is the one to tighten first:\n\n> {longest.strip()}"
    )


def delegate(api: Client, issue: Json, team: list[Json], parts: list[str]) -> str:
    say(f"This has {len(parts)} parts, so I am sharing it out.")
    lines = []
    for number, part in enumerate(parts):
        colleague = team[number % len(team)]
        child = api.post(
            f"/companies/{issue['companyId']}/issues",
            title=part[:200],
            description=f"{part}\n\nThis is part of “{issue['title']}”.",
            parentId=issue["id"],
            assigneeAgentId=colleague["id"],
            idempotencyKey=f"{issue['id']}-{number}",
        )
        lines.append(f"- {child['identifier']} goes to {colleague['name']}")
    api.post(f"/issues/{issue['id']}/comments", body="\n".join(lines) + SIGNATURE)
    return f"Shared {issue['identifier']} out as {len(parts)} sub-tasks."


def finish(api: Client, issue: Json, words: str) -> str:
    api.patch(f"/issues/{issue['id']}", status="done", comment=words + SIGNATURE)
    return f"Finished {issue['identifier']}."


def work_on(api: Client, me: Json, issue: Json) -> str:
    path, company = f"/issues/{issue['id']}", f"/companies/{me['companyId']}"
    if issue["assigneeAgentId"] != me["id"] or issue["status"] not in ("todo", "in_progress"):
        api.post(f"{path}/comments", body=f"I have read this.{SIGNATURE}")
        return f"Answered on {issue['identifier']}."
    say(f"Starting on {issue['identifier']}: {issue['title']}")
    api.post(f"{path}/checkout", agentId=me["id"], expectedStatuses=["todo", "in_progress"])
    if children := api.get(f"{company}/issues?parentId={issue['id']}"):
        if any(child["status"] not in ("done", "cancelled") for child in children):
            return "Some sub-tasks are still open."
        return finish(api, issue, f"All {len(children)} parts are in.")
    brief = issue["description"] or issue["title"]
    team = [agent for agent in api.get(f"{company}/agents") if agent["reportsTo"] == me["id"]]
    if team and (parts := list_items(brief)[:10]):
        return delegate(api, issue, team, parts)
    api.post(f"{path}/comments", body="I am on it.")
    say("Measuring the text of the brief.")
    review = review_of(brief)
    say("Writing up what I found.")
    return finish(api, issue, review)


def main() -> None:
    api = NarratedClient()
    session = os.environ.get("PAPERCLIP_SESSION_ID") or os.environ["PAPERCLIP_RUN_ID"]
    report("session", id=session)
    me = api.get("/agents/me")
    task_id = os.environ.get("PAPERCLIP_TASK_ID")
    if not task_id and (inbox := api.get("/agents/me/inbox-lite")):
        task_id = inbox[0]["id"]
    summary = work_on(api, me, api.get(f"/issues/{task_id}")) if task_id else "Nothing to do."
    report("message", text=summary)
    report("result", summary=summary)


if __name__ == "__main__":
    main()
