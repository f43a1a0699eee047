import base64
import io
import zipfile

import yaml
from django.apps import apps

from tests.support.office import Office

NEW = {"mode": "new_company"}


def markdown(body="", **front):
    return f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---\n\n{body}\n"


def front_of(text):
    return yaml.safe_load(text.split("---\n")[1])


def extension(**sections):
    return yaml.safe_dump({"schema": "paperclip/v1", **sections})


def pointer(name, repo, commit, path=None):
    source = {"kind": "github-file", "repo": repo, "commit": commit, "usage": "referenced"}
    source["path"] = path or f"skills/{name}/SKILL.md"
    return markdown(name=name, description="Elsewhere.", metadata={"sources": [source]})


BAKERY = {
    "COMPANY.md": """---
name: Bakery
description: >
  Bread before dawn,
  and cakes: to order.
slug: bakery
schema: agentcompanies/v1
version: 1.10
license: MIT
authors:
  - name: The Bakery
goals:
  - Sell out by noon, daily
---

We bake. 我们烘焙。
""",
    ".paperclip.yaml": """schema: paperclip/v1
agents:
  baker:
    adapter:
      type: claude_local
      config:
        model: claude-sonnet-4-6
    inputs:
      env:
        OVEN_TOKEN:
          kind: secret
          requirement: required
""",
    "LICENSE": "Permission is granted.\n",
    "images/chart.png": b"\x89PNG\r\n\x1a\n\0\xff",
    "agents/ceo/AGENTS.md": markdown("Run it.", name="Head", title="Chief", reportsTo=None),
    "agents/baker/AGENTS.md": markdown(
        "Knead.\n\n---\n\nBake.", name="Bäcker", reportsTo="ceo", skills=["sourdough", "paperclip"]
    ),
    "skills/sourdough/SKILL.md": "---\ndescription: |\n  One.\n  Two.\n---\n\nFeed.\n",
    "skills/sourdough/references/flour.md": "Rye.\n",
    "teams/kitchen/TEAM.md": markdown(
        "Early risers.",
        name="Kitchen",
        description="All who bake",
        manager="../../agents/ceo/AGENTS.md",
        includes=["../../agents/baker/AGENTS.md", "../../skills/sourdough/SKILL.md"],
        tags=["food"],
    ),
    "projects/spring/PROJECT.md": markdown("Long.", name="Spring", description="Menu", owner="ceo"),
    "projects/spring/tasks/buns/TASK.md": markdown("Twelve.", name="Buns", assignee="baker"),
}


def large(agents=170, skills=180):
    """A package of the size and wordiness of the largest published ones."""
    text = "Check the work against its brief, and say plainly what is missing.\n" * 200
    files = {"COMPANY.md": markdown(name="Large", goals=["Grow"]), "LICENSE": "Free.\n"}
    for at in range(skills):
        files[f"skills/skill-{at}/SKILL.md"] = pointer(
            f"skill-{at}", "http://127.0.0.1/r", "a" * 40
        )
    for at in range(agents):
        files[f"agents/agent-{at}/AGENTS.md"] = markdown(
            text,
            name=f"Agent {at}",
            title="Specialist",
            reportsTo=f"agent-{(at - 1) // 12}" if at else None,
            skills=[f"skill-{(at * 5 + each) % skills}" for each in range(8)],
        )
    return files


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def written(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(as_bytes(content))
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def inline(files):
    def encoded(content):
        return {"encoding": "base64", "data": base64.b64encode(content).decode()}

    files = {path: encoded(it) if isinstance(it, bytes) else it for path, it in files.items()}
    return {"type": "inline", "files": files}


def into(office):
    return {"mode": "existing_company", "companyId": office.id}


def send(api, files, expect=None, route="/companies/import", **body):
    return api.post(route, expect, **{"source": inline(files), "target": NEW} | body)


def preview(api, files, expect=None, **body):
    return send(api, files, expect, "/companies/import/preview", **body)


def founded(api, files, **body):
    return Office(api, existing=send(api, files, **body)["company"])


def exported(office, **body):
    return office.api.post(f"{office.path}/export", **body)["files"]


def listed(office, kind, key="name"):
    return {row[key]: row for row in office.api.get(f"{office.path}/{kind}")}


def every_row():
    return {model: model._base_manager.count() for model in apps.get_models()}
