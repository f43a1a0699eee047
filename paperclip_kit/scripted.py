"""The demo's agents. They follow this script and use no model, but their API calls are real.

A task whose title is a question, with a list of options, is put to a person. One that names a price
waits for approval. A manager splits any other list among its reports, and closes the task when
they are done. Otherwise the agent writes a document: averages for a table of scores, a page for a
list of facts, and for any other text a check of how easily it reads.
"""

import os
import re
import time
from collections import Counter, defaultdict
from statistics import mean
from typing import Any

from paperclip_kit.client import Client
from paperclip_kit.report import report

Json = dict[str, Any]

# Long enough for a person to watch the steps arrive.
PACE_SECONDS = 0.6
OPEN = ["todo", "in_progress", "in_review"]
# What the transcript calls each request, by the first of these that its method and path match.
STEPS = {
    "/me$": "Look up its job",
    "inbox": "Look for work",
    "checkout": "Take the task",
    "comments": "Write a message",
    "POST.*interactions": "Ask a question",
    "interactions": "Look for an answer",
    "POST.*approvals": "Ask for approval",
    "approvals": "Look for a decision",
    "PUT.*documents": "Save a document",
    "documents": "List the documents",
    "agents": "List the team",
    "parentId": "List the sub-tasks",
    "POST": "Create a sub-task",
    "PATCH": "Update the task",
    "GET": "Read the task",
}
SIGNATURE = "\n\n*Scripted demo agent: no model wrote this.*"


class NarratedClient(Client):
    calls = 0

    def call(self, method: str, path: str, body: Any = None) -> Any:
        self.calls += 1
        name = next(name for step, name in STEPS.items() if re.search(step, f"{method} {path}"))
        report("tool_call", id=self.calls, name=name, input=body)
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
        f"The longest sentence is the one to tighten first:\n\n> {longest.strip()}\n\n"
        "| Measure | Result |\n|---|---|\n"
        f"| Words | {len(words)} |\n"
        f"| Sentences | {len(sentences)} |\n"
        f"| Words per sentence | {len(words) / max(len(sentences), 1):.1f} |\n"
        f"| Key words | {', '.join(word for word, _count in common) or 'none'} |"
    )


def averages_of(text: str) -> str:
    scores = defaultdict(list)
    for name, score in re.findall(r"^\|([^|\n]+)\|.*?\b(\d{1,6}) *\|\s*$", text, re.MULTILINE):
        scores[name.strip()].append(int(score))
    ranked = sorted(scores, key=lambda name: -mean(scores[name]))
    if not ranked:
        return ""
    rows = "\n".join(
        f"| {name} | {len(scores[name])} | {mean(scores[name]):.1f} |" for name in ranked
    )
    return (
        f"**{ranked[0]}** did best, and **{ranked[-1]}** did worst.\n\n"
        f"| Name | Scores | Average |\n|---|---|---|\n{rows}"
    )


def page_of(text: str) -> str:
    facts = [item.partition(": ") for item in list_items(text) if ": " in item]
    return "\n\n".join(
        f"**{name}.** {fact[0].upper()}{fact[1:]}" for name, _, fact in facts if fact
    )


def delegate(api: Client, issue: Json, team: list[Json], parts: list[str]) -> str:
    say(f"This has {len(parts)} parts, so I am sharing it out.")
    lines = []
    for number, part in enumerate(parts):
        colleague = team[number % len(team)]
        title, _, rest = part.partition(": ")
        child = api.post(
            f"/companies/{issue['companyId']}/issues",
            title=title[:200],
            description=rest,
            projectId=issue["projectId"],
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


def wait(api: Client, issue: Json, summary: str) -> str:
    api.patch(f"/issues/{issue['id']}", status="in_review")
    return summary


def ask(api: Client, issue: Json, options: list[str]) -> str:
    path = f"/issues/{issue['id']}/interactions"
    asked = api.get(path)
    if any(each["status"] == "pending" for each in asked):
        return wait(api, issue, "The question is still open.")
    for answered in (each for each in asked if each["status"] == "answered"):
        answer = answered["result"]["answers"][0]
        choice = answer.get("otherText") or answer["optionIds"][0]
        return finish(api, issue, f"Thank you. We go with **{choice}**.")
    if asked:
        return finish(api, issue, "I take your message as the answer.")
    say("This is a person's choice to make, so I am asking.")
    choices = [{"id": text, "label": text} for text in dict.fromkeys(o[:200] for o in options)]
    question = {"id": "choice", "prompt": issue["title"], "selectionMode": "single"}
    payload = {"questions": [question | {"options": choices, "required": True}]}
    api.post(path, kind="ask_user_questions", payload=payload)
    return wait(api, issue, "Asked, and waiting for the answer.")


def request_money(api: Client, issue: Json, dollars: int) -> str:
    for earlier in api.get(f"/issues/{issue['id']}/approvals"):
        if earlier["status"] == "pending":
            return wait(api, issue, "The request is still open.")
        outcome = earlier["status"].replace("_", " ")
        return finish(api, issue, f"The decision: {outcome}. As this is a demo, nothing is bought.")
    say(f"This costs ${dollars}, so it needs approval.")
    api.post(
        f"/companies/{issue['companyId']}/approvals",
        type="request_board_approval",
        payload={
            "title": issue["title"],
            "summary": issue["description"],
            "amountCents": dollars * 100,
        },
        issueIds=[issue["id"]],
    )
    return wait(api, issue, "Asked for approval, and waiting for the decision.")


def write_up(api: Client, issue: Json, brief: str) -> str:
    path = f"/issues/{issue['id']}"
    say("Reading the brief.")
    if notes := averages_of(brief):
        closing = "I averaged the scores."
    elif notes := page_of(brief):
        closing = "I set the facts out as a page."
    else:
        notes, closing = review_of(brief), "I checked how easily it reads."
    say("Writing it up.")
    earlier = [each for each in api.get(f"{path}/documents") if each["key"] == "notes"]
    base = {"baseRevisionId": earlier[0]["latestRevisionId"]} if earlier else {}
    title, body = issue["title"][:200], notes + SIGNATURE
    api.put(f"{path}/documents/notes", title=title, format="markdown", body=body, **base)
    return finish(api, issue, f"{closing} The result is under Deliverables.")


def work_on(api: Client, me: Json, issue: Json) -> str:
    path, company = f"/issues/{issue['id']}", f"/companies/{me['companyId']}"
    is_reviewer = (issue.get("executionState") or {}).get("status") == "pending"
    if is_reviewer or issue["assigneeAgentId"] != me["id"] or issue["status"] not in OPEN:
        api.post(f"{path}/comments", body=f"I have read this.{SIGNATURE}")
        return f"Answered on {issue['identifier']}."
    say(f"Starting on {issue['identifier']}: {issue['title']}")
    api.post(f"{path}/checkout", agentId=me["id"], expectedStatuses=OPEN)
    if issue["originKind"] == "chat":
        return finish(api, issue, "I follow a script and cannot converse. An agent on a model can.")
    if children := api.get(f"{company}/issues?parentId={issue['id']}"):
        if any(child["status"] not in ("done", "cancelled") for child in children):
            return "Some sub-tasks are still open."
        return finish(api, issue, f"All {len(children)} parts are in.")
    brief = issue["description"] or issue["title"]
    parts = list_items(brief)[:10]
    if parts and issue["title"].endswith("?"):
        return ask(api, issue, parts)
    if price := re.search(r"\$(\d{1,6})\b", issue["description"] or ""):
        return request_money(api, issue, int(price[1]))
    team = [agent for agent in api.get(f"{company}/agents") if agent["reportsTo"] == me["id"]]
    return delegate(api, issue, team, parts) if team and parts else write_up(api, issue, brief)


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
