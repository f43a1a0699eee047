"""The examples under docs/examples, and what `paperclip new-agent` writes."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from paperclip_kit import Refused
from paperclip_kit.host import import_file
from paperclip_kit.testing import OfflineRun
from tests.kit.support import entries, hire_function, perform

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
TOKEN = "github-token-0123456789"
pytestmark = pytest.mark.one_database


def example(name):
    return getattr(import_file(str(EXAMPLES / f"{name}.py")), name)


class GitHub:
    """Pages as GitHub does: 30 rows unless asked, 100 at most, and a Link header to the next."""

    def __init__(self, site, titles):
        self.issues, self.labelled, self.fails_at = [], [], None
        self.site = site(self.answer)
        for title in titles:
            self.open(title)

    def open(self, title, **fields):
        self.issues.append({"number": len(self.issues) + 1, "title": title, "body": None} | fields)

    def answer(self, call):
        if call.headers["Authorization"] != f"Bearer {TOKEN}":
            return {"message": "Bad credentials"}, 401, {}
        match call.path.split("/")[1:]:
            case ["repos", "acme", "shop"]:
                return {"id": 7}
            case ["repos", "acme", "shop", "issues"] | ["repositories", "7", "issues"]:
                return self.page(int(call.query.get("page", 1)), call.query.get("per_page", 30))
            case ["repos", "acme", "shop", "issues", number, "labels"]:
                if int(number) == self.fails_at:
                    return {"message": "Server Error"}, 500, {}
                self.labelled.append((int(number), call.json["labels"]))
                return []
        return {"message": "Not Found"}, 404, {}

    def page(self, number, size):
        size = min(int(size), 100)
        last = -(-len(self.issues) // size)
        address = f"{self.site.url}/repositories/7/issues?per_page={size}&page="
        links = {"prev": number - 1, "next": number + 1, "last": last}
        link = ", ".join(f'<{address}{n}>; rel="{r}"' for r, n in links.items() if 0 < n <= last)
        return self.issues[::-1][(number - 1) * size :][:size], 200, {"Link": link}


def test_labelling_reads_every_page_and_resumes_from_memory_after_a_failure(office, site):
    github = GitHub(site, ["A CRASH at start", *["Debugging tips"] * 228, "How do I pay?"])
    github.open("Fix the crash", pull_request={})
    github.open("Help", body="An error. Question: why?")
    github.fails_at = 230
    secret = office.api.post(f"{office.path}/secrets", name="GitHub", value=TOKEN)
    agent = hire_function(
        office, EXAMPLES / "label_issues.py", env={"GITHUB_API_URL": github.site.url}
    )
    given = {"repository": "acme/shop", "token": {"type": "secret_ref", "secretId": secret["id"]}}

    assert "500" in perform(office, agent, given)["error"]
    github.fails_at = None
    assert perform(office, agent, given)["output"]["looked_at"] == 230
    github.open("Another bug")
    github.site.calls.clear()
    last = perform(office, agent, given)

    assert last["output"] == {
        "looked_at": 1,
        "labelled": [{"number": 233, "title": "Another bug", "labels": ["bug"]}],
    }
    assert github.labelled == [
        (1, ["bug"]),
        (230, ["question"]),
        (232, ["bug", "question"]),
        (233, ["bug"]),
    ]
    assert len(github.site.calls) == 3  # the guard's, one page, one label


def test_labelling_refuses_a_repository_that_it_cannot_see(site, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", GitHub(site, []).site.url)

    with pytest.raises(Refused, match="no repository acme/gone"):
        example("label_issues")({"repository": "acme/gone", "token": TOKEN}, OfflineRun())


def test_only_a_markdown_file_that_changed_is_summarised(office, provider, tmp_path):
    model = provider(answers=["About tea.", "About cups.", "About green tea."])
    (folder := tmp_path / "notes").mkdir()
    (folder / "tea.md").write_text("# Tea")
    (folder / "cups.md").write_text("# Cups")
    file = EXAMPLES / "summarise_markdown.py"
    agent = hire_function(office, file, cwd=str(folder), **model.access())
    given = {"files": ["tea.md", str(folder / "cups.md")]}

    assert len(perform(office, agent, given)["output"]["summarised"]) == 2
    (folder / "tea.md").write_text("# Green tea")

    assert perform(office, agent, given)["output"] == {
        "summarised": [{"file": "tea.md", "summary": "About green tea."}],
        "unchanged": ["cups.md"],
    }
    assert (folder / "results" / "tea.md").read_text().startswith("About green tea.")
    assert len(model.requests) == 3 and "# Green tea" in model.heard()


def test_a_file_outside_the_folder_is_not_summarised(tmp_path):
    (tmp_path / "private.md").write_text("# Private")
    run = OfflineRun(workspace=tmp_path / "notes")

    with pytest.raises(Refused, match="not a Markdown file in this agent's folder"):
        example("summarise_markdown")({"files": ["../private.md"]}, run)


def test_an_answer_names_only_sources_that_the_search_found(office, provider, site):
    pages = site(lambda call: b"Not public, so the excerpt is used.")
    hits = [{"title": f"T{n}", "url": f"{pages.url}/{n}", "content": f"Text {n}"} for n in range(5)]
    engine = site(lambda call: {"results": hits})
    model = provider(answers=["Eighty.", json.dumps({"answer": "80 °C.", "used": [2, 9]})])
    settings = {"env": {"SEARXNG_URL": engine.url}, "tools": ["web"], **model.access()}
    agent = hire_function(office, EXAMPLES / "search_and_answer.py", **settings)

    done = perform(office, agent, {"question": "How hot?"})

    assert done["output"] == {
        "answer": "80 °C.",
        "sources": [{"title": "T1", "url": hits[1]["url"]}],
    }
    assert engine.calls[0].query == {"q": "How hot?", "format": "json"}
    assert "[3] Text 2" in model.heard(0) and "That does not fit" in model.heard(1)
    assert len(entries(office, done, "tool_call")) == 4
    assert office.run({"id": done["runId"]})["usageJson"]["inputTokens"] == 2000


def test_an_answer_is_drawn_from_the_pages_when_they_can_be_read():
    hit = {"title": "Tea", "url": "https://example.com/tea", "content": "An excerpt"}
    tools = {"search": lambda query: [hit], "fetch_page": lambda url: "The whole page"}
    run = OfflineRun(tools=tools, answers=['{"answer": "Yes.", "used": [1]}'])

    result = asyncio.run(example("search_and_answer")({"question": "Is it?"}, run))

    assert [source.url for source in result.sources] == [hit["url"]]
    assert run.prompts == ["[1] The whole page\n\nQuestion: Is it?"]


def test_a_new_agent_passes_its_own_test_and_runs_when_hired(server, office):
    printed = server.command("new-agent", "Count words").stdout
    test = server.user_home / "test_count_words.py"
    subprocess.run([sys.executable, test], check=True, capture_output=True)

    agent = hire_function(office, printed.rpartition(" the file ")[2].strip())

    assert perform(office, agent, {"text": "tea for tea", "most": 1})["output"] == {
        "total": 3,
        "commonest": [{"word": "tea", "count": 2}],
    }


@pytest.mark.parametrize(
    ("name", "problem"),
    [("mine", "exists"), ("json", "already has"), ("class", "already has"), ("../x", "letters")],
)
def test_a_new_agent_overwrites_and_shadows_nothing(tmp_path, monkeypatch, name, problem):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("Mine.")

    with pytest.raises(CommandError, match=problem):
        call_command("new_agent", name)

    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine."]
