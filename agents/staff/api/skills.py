from agents.staff.api.agents import SkillKey
from agents.staff.models import Agent, Skill
from agents.staff.services import skills
from agents.staff.services.agents import agent_update
from companies.base.api.bodies import (
    BLANKABLE,
    Body,
    Choice,
    InCompany,
    Items,
    Name,
    Page,
    Query,
    Text,
    page_of,
)
from companies.base.api.routes import api
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.base.models import as_uuid
from companies.base.writes import editing
from companies.org.actor import Actor, Can
from companies.org.models import Company

SKILL = Shape(Skill, f"{STANDARD} name slug description", key="slug", fileInventory="files")
_KINDS = {"references": "reference", "scripts": "script", "assets": "asset"}


class SkillChanges(Body):
    name = Name()
    description = Text(max_length=2000, **BLANKABLE)
    markdown = Text(**BLANKABLE)


class NewSkill(SkillChanges):
    slug = Name(max_length=64, **BLANKABLE)


class SkillPath(Query):
    path = Name(max_length=1000, default=Skill.MAIN_FILE)


class SkillFile(Body):
    path = Name(max_length=1000)
    content = Text(allow_blank=True)


class SkillSync(Body):
    mode = Choice(["add", "remove", "replace"])
    desired_skills = Items(SkillKey())


def _kind(path: str) -> str:
    if path == Skill.MAIN_FILE:
        return "skill"
    return _KINDS.get(path.partition("/")[0], "markdown" if path.endswith(".md") else "other")


def _with_inventory(row: Json) -> Json:
    paths = [Skill.MAIN_FILE, *sorted(row["fileInventory"])]
    return row | {"fileInventory": [{"path": path, "kind": _kind(path)} for path in paths]}


def present_skill(skill: Skill) -> Json:
    return _with_inventory(SKILL.one(skill)) | {"markdown": skill.markdown}


def present_file(skill: Skill, path: str) -> Json:
    content = skills.skill_file(skill, path)
    return {"skillId": skill.pk, "path": path, "kind": _kind(path), "content": content}


def _skill(company: Company, text: str) -> Skill:
    rows = Skill.objects.filter(company=company)
    return rows.by_id(text) if as_uuid(text) else rows.need(slug=text)


@api.get("companies/<company>/skills", query=Page)
def list_skills(company: Company, query: Json) -> list[Json]:
    rows = Skill.objects.filter(company=company).order_by("slug")
    return [_with_inventory(row) for row in SKILL.many(rows[page_of(query)])]


@api.post("companies/<company>/skills", body=NewSkill, needs=Can.MANAGE, status=201)
def create_skill(actor: Actor, company: Company, body: Json) -> Json:
    return present_skill(skills.skill_create(actor=actor, company_id=company.pk, **body))


@api.get("companies/<company>/skills/<skill_id>")
def get_skill(company: Company, skill_id: str) -> Json:
    return present_skill(_skill(company, skill_id))


@api.patch("companies/<company>/skills/<skill_id>", body=SkillChanges, needs=Can.MANAGE)
def update_skill(actor: Actor, company: Company, skill_id: str, body: Json) -> Json:
    return present_skill(skills.skill_update(actor=actor, skill=_skill(company, skill_id), **body))


@api.delete("companies/<company>/skills/<skill_id>", needs=Can.MANAGE)
def delete_skill(actor: Actor, company: Company, skill_id: str) -> Json:
    skill = _skill(company, skill_id)
    skills.skill_delete(actor=actor, skill=skill)
    return present_skill(skill)


@api.get("companies/<company>/skills/<skill_id>/files", query=SkillPath)
def get_skill_file(company: Company, skill_id: str, query: Json) -> Json:
    return present_file(_skill(company, skill_id), query["path"])


@api.patch(
    "companies/<company>/skills/<skill_id>/files", body=SkillFile, needs=Can.MANAGE, whole=True
)
def write_skill_file(actor: Actor, company: Company, skill_id: str, body: Json) -> Json:
    skill = skills.skill_file_write(actor=actor, skill=_skill(company, skill_id), **body)
    return present_file(skill, body["path"])


@api.delete("companies/<company>/skills/<skill_id>/files", query=SkillPath, needs=Can.MANAGE)
def delete_skill_file(actor: Actor, company: Company, skill_id: str, query: Json) -> Json:
    skills.skill_file_delete(actor=actor, skill=_skill(company, skill_id), **query)
    return {"ok": True}


@api.get("agents/<agent>/skills", query=InCompany)
def show_agent_skills(agent: Agent) -> Json:
    held = {"desired": True, "managed": True, "state": "configured"}
    return {
        "adapterType": agent.adapter_type,
        "supported": True,
        "mode": "ephemeral",
        "desiredSkills": agent.desired_skills,
        "entries": [{"key": slug, "runtimeName": slug, **held} for slug in agent.desired_skills],
        "warnings": [],
    }


@api.post("agents/<agent>/skills/sync", body=SkillSync, query=InCompany, needs=Can.MANAGE)
def sync_agent_skills(actor: Actor, agent: Agent, body: Json) -> Json:
    with editing(actor, Can.MANAGE, agent) as agent:
        held = set(agent.desired_skills)
        named = set(skills.skill_slugs(agent.company_id, body["desired_skills"]))
        wanted = {"add": held | named, "remove": held - named, "replace": named}[body["mode"]]
        return show_agent_skills(agent_update(actor=actor, agent=agent, desired_skills=wanted))
