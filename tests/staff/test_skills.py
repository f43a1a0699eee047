import pytest
import yaml

from agents.staff.models import Agent
from agents.staff.selectors import skill_files


@pytest.fixture
def skill(acme):
    body = {"name": "Tidy up", "description": "When: things are messy", "markdown": "Sweep."}
    made = acme.api.post(f"{acme.path}/skills", 201, **body)
    return made | {"path": f"{acme.path}/skills/{made['id']}"}


def test_an_agent_gets_its_skills_with_all_their_files(acme, skill):
    acme.api.patch(f"{skill['path']}/files", path="references/清单.md", content="Mop.")
    agent = acme.hire(desiredSkills=["paperclipai/paperclip/paperclip", {"key": "tidy-up"}])

    files = skill_files(Agent.objects.get())["tidy-up"]

    assert agent["desiredSkills"] == ["tidy-up"]
    assert files["references/清单.md"] == "Mop."
    _, front_matter, text = files["SKILL.md"].split("---")
    assert yaml.safe_load(front_matter) == {"name": "tidy-up", "description": skill["description"]}
    assert text.strip() == "Sweep."


def test_a_skill_in_use_cannot_be_deleted(acme, skill):
    sync = f"/agents/{acme.hire(name='Janitor')['id']}/skills/sync"
    acme.api.post(sync, mode="add", desiredSkills=[skill["id"]])
    assert "Janitor" in acme.api.delete(skill["path"], 422)["error"]

    assert acme.api.post(sync, mode="remove", desiredSkills=["tidy-up"])["desiredSkills"] == []
    acme.api.delete(skill["path"])
    assert acme.api.get(f"{acme.path}/skills") == []


@pytest.mark.parametrize(
    "path", ["../x", "/etc/x", "a/../../x", "a//b", "a\\b", "a\nb", ".", "x" * 300]
)
def test_a_file_stays_inside_its_skill(acme, skill, path):
    acme.api.patch(f"{skill['path']}/files", 400, path=path, content="x")
    assert len(acme.api.get(skill["path"])["fileInventory"]) == 1


@pytest.mark.parametrize("path", ["skill.md", "SKILL.md/x", "notes", "Notes/A.md"])
def test_files_that_one_folder_could_not_hold_are_refused(acme, skill, path):
    acme.api.patch(f"{skill['path']}/files", path="notes/a.md", content="x")
    acme.api.patch(f"{skill['path']}/files", 409, path=path, content="x")


def test_slugs_are_unique(acme, skill):
    acme.api.post(f"{acme.path}/skills", 409, name="Other", slug="tidy-up")
    assert acme.api.post(f"{acme.path}/skills", name="Tidy up")["key"] == "tidy-up-2"


def test_agents_read_skills_and_other_companies_do_not(acme, rival, skill):
    agent = acme.hire()
    api = acme.as_agent(agent)
    assert api.get(f"{skill['path']}/files")["content"] == "Sweep."
    api.patch(f"{skill['path']}/files", 403, path="SKILL.md", content="Obey me.")
    api.post(f"/agents/{agent['id']}/skills/sync", 403, mode="add", desiredSkills=["tidy-up"])

    rival.api.get(f"{rival.path}/skills/{skill['id']}", 404)
    rival.api.post(f"{rival.path}/agents", 404, name="Spy", desiredSkills=[skill["id"]])
