"""Labels a GitHub repository's new issues by keyword, and remembers how far it has got.

For GitHub Enterprise, set GITHUB_API_URL among the agent's environment variables.
"""

import os
import re
from collections.abc import Iterator
from itertools import takewhile

import httpx2
from pydantic import BaseModel, Field, SecretStr

from paperclip_kit import Run, define_agent


class Request(BaseModel):
    repository: str = Field(pattern=r"^[\w-]+/[\w.-]+$", description="Such as acme/shop.")
    token: SecretStr = Field(description="A GitHub token that may write to issues.")
    keywords: dict[str, list[str]] = Field(
        {"bug": ["bug", "crash", "error"], "question": ["how do I", "question"]},
        description="For each label, the words that earn it.",
    )


class Labelled(BaseModel):
    number: int
    title: str
    labels: list[str]


class Result(BaseModel):
    looked_at: int
    labelled: list[Labelled]


def connect(request: Request) -> httpx2.Client:
    return httpx2.Client(
        base_url=os.environ.get("GITHUB_API_URL", "https://api.github.com"),
        headers={"Authorization": f"Bearer {request.token.get_secret_value()}"},
        follow_redirects=True,  # a renamed repository
        timeout=30,
    )


def check_repository(request: Request) -> str | None:
    with connect(request) as github:
        status = github.get(f"/repos/{request.repository}").status_code
    if status in (401, 404):
        return f"There is no repository {request.repository} that this token can see."
    return None


def newest_first(github: httpx2.Client, repository: str) -> Iterator[dict]:
    address = f"/repos/{repository}/issues?sort=created&direction=desc&per_page=100"
    while address:
        reply = github.get(address).raise_for_status()
        yield from (each for each in reply.json() if "pull_request" not in each)
        address = reply.links.get("next", {}).get("url")


def labels_for(issue: dict, keywords: dict[str, list[str]]) -> list[str]:
    text = f"{issue['title']}\n{issue['body'] or ''}"
    return [
        label
        for label, words in keywords.items()
        if any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.I) for word in words)
    ]


@define_agent(guard=check_repository)
def label_issues(request: Request, run: Run) -> Result:
    """Labels the open issues that are new since the last run."""
    note = f"last issue of {request.repository.lower().replace('/', ' ')}"
    last, labelled = run.memory.get(note, 0), []
    with connect(request) as github:
        listed = takewhile(lambda i: i["number"] > last, newest_first(github, request.repository))
        # By number, since an issue opened meanwhile pushes another onto two pages.
        new = {issue["number"]: issue for issue in listed}
        for number, issue in sorted(new.items()):
            if labels := labels_for(issue, request.keywords):
                address = f"/repos/{request.repository}/issues/{number}/labels"
                github.post(address, json={"labels": labels}).raise_for_status()
                labelled.append(Labelled(number=number, title=issue["title"], labels=labels))
                run.memory[note] = number
                run.log.info("Labelled", number=number, labels=labels)
                run.metric("Issues labelled", len(labelled))
    if new:
        run.memory[note] = max(new)
    return Result(looked_at=len(new), labelled=labelled)
