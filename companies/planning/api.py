from collections import defaultdict
from uuid import UUID

from django.db.models import QuerySet

from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    OPTIONAL,
    Body,
    Choice,
    Day,
    Flag,
    Id,
    InCompany,
    Items,
    Moment,
    Name,
    Page,
    Text,
    page_of,
)
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.base.names import find_by_id_or_key
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.planning import services
from companies.planning.models import Goal, Project, Workspace
from companies.vault.bindings import Environment, masked

GOAL = Shape(Goal, f"{STANDARD} title description level status parent_id owner_agent_id")
PROJECT = Shape(
    Project,
    f"""{STANDARD} name url_key description status lead_agent_id target_date color env archived_at
    pause_reason""",
)
WORKSPACE = Shape(Workspace, f"{STANDARD} project_id name cwd repo_url repo_ref is_primary")


class GoalBody(Body):
    title = Name(max_length=500)
    description = Text(**BLANKABLE)
    level = Choice(Goal.Level, **OPTIONAL)
    status = Choice(Goal.Status, **OPTIONAL)
    parent_id = Id(**NULLABLE)
    owner_agent_id = Id(**NULLABLE)


class WorkspaceBody(Body):
    ignored = frozenset({"sourceType", "visibility"})

    name = Name(**BLANKABLE)
    cwd = Name(max_length=1000, **BLANKABLE)
    repo_url = Name(max_length=1000, **BLANKABLE)
    repo_ref = Name(**BLANKABLE)
    is_primary = Flag(**OPTIONAL)


class ProjectChanges(Body):
    ignored = frozenset({"icon"})

    name = Name()
    description = Text(**BLANKABLE)
    status = Choice(Project.Status, **OPTIONAL)
    goal_ids = Items(Id(), **OPTIONAL)
    goal_id = Id(**NULLABLE)
    lead_agent_id = Id(**NULLABLE)
    target_date = Day(**NULLABLE)
    color = Name(max_length=40, **BLANKABLE)
    env = Environment(**NULLABLE)
    archived_at = Moment(**NULLABLE)

    def validate(self, values: Json) -> Json:
        if "goal_id" in values:
            only = values.pop("goal_id")
            values.setdefault("goal_ids", [only] if only else [])
        return values


class NewProject(ProjectChanges):
    workspace = WorkspaceBody(**NULLABLE)


@locator("goal")
def find_goal(actor: Actor, text: str, query: Json) -> Goal:
    return Goal.objects.visible_to(actor).by_id(text)


@locator("project")
def find_project(actor: Actor, text: str, query: Json) -> Project:
    return find_by_id_or_key(Project.objects.visible_to(actor), actor, text, query)


@api.get("companies/<company>/goals", query=Page)
def list_goals(company: Company, query: Json) -> list[Json]:
    return GOAL.many(Goal.objects.filter(company=company).order_by("created_at")[page_of(query)])


@api.post("companies/<company>/goals", body=GoalBody, needs=Can.WORK, status=201)
def create_goal(actor: Actor, company: Company, body: Json) -> Json:
    return GOAL.one(services.goal_create(actor=actor, company_id=company.pk, **body))


@api.get("goals/<goal>")
def get_goal(goal: Goal) -> Json:
    return GOAL.one(goal)


@api.patch("goals/<goal>", body=GoalBody, needs=Can.WORK)
def update_goal(actor: Actor, goal: Goal, body: Json) -> Json:
    return GOAL.one(services.goal_update(actor=actor, goal=goal, **body))


@api.delete("goals/<goal>", needs=Can.WORK)
def delete_goal(actor: Actor, goal: Goal) -> Json:
    services.goal_delete(actor=actor, goal=goal)
    return GOAL.one(goal)


def present_workspaces(workspaces: QuerySet[Workspace]) -> list[Json]:
    return WORKSPACE.many(workspaces.order_by("-is_primary", "created_at"))


def present_projects(rows: list[Json]) -> list[Json]:
    ids = [row["id"] for row in rows]
    goals: dict[UUID, list[Json]] = defaultdict(list)
    linked = Goal.objects.filter(projects__in=ids).order_by("created_at")
    for project_id, goal_id, title in linked.values_list("projects", "pk", "title"):
        goals[project_id].append({"id": goal_id, "title": title})
    workspaces: dict[UUID, list[Json]] = defaultdict(list)
    for workspace in present_workspaces(Workspace.objects.filter(project_id__in=ids)):
        workspaces[workspace["projectId"]].append(workspace)
    for row in rows:
        goal_ids = [goal["id"] for goal in goals[row["id"]]]
        row |= {
            "env": masked(row["env"], "env") or None,
            "goals": goals[row["id"]],
            "goalIds": goal_ids,
            "goalId": next(iter(goal_ids), None),
            "workspaces": workspaces[row["id"]],
            "primaryWorkspace": next(iter(workspaces[row["id"]]), None),
        }
    return rows


def present_project(project: Project) -> Json:
    return present_projects([PROJECT.one(project)])[0]


@api.get("companies/<company>/projects", query=Page)
def list_projects(company: Company, query: Json) -> list[Json]:
    projects = Project.objects.filter(company=company).order_by("created_at")
    return present_projects(PROJECT.many(projects[page_of(query)]))


@api.post("companies/<company>/projects", body=NewProject, needs=Can.WORK, status=201, raw=["env"])
def create_project(actor: Actor, company: Company, body: Json) -> Json:
    return present_project(services.project_create(actor=actor, company_id=company.pk, **body))


@api.get("projects/<project>", query=InCompany)
def get_project(project: Project) -> Json:
    return present_project(project)


@api.patch("projects/<project>", body=ProjectChanges, query=InCompany, needs=Can.WORK, raw=["env"])
def update_project(actor: Actor, project: Project, body: Json) -> Json:
    return present_project(services.project_update(actor=actor, project=project, **body))


@api.delete("projects/<project>", query=InCompany, needs=Can.MANAGE)
def delete_project(actor: Actor, project: Project) -> Json:
    removed = present_project(project)
    services.project_delete(actor=actor, project=project)
    return removed


def _operator_only(actor: Actor, project: Project) -> None:
    actor.require_operator("folders and repositories")


@api.get("projects/<project>/workspaces", query=InCompany)
def list_workspaces(project: Project) -> list[Json]:
    return present_workspaces(project.workspaces.all())


@api.post(
    "projects/<project>/workspaces",
    body=WorkspaceBody,
    query=InCompany,
    needs=Can.MANAGE,
    status=201,
    guard=_operator_only,
)
def create_workspace(actor: Actor, project: Project, body: Json) -> Json:
    return WORKSPACE.one(services.workspace_create(actor=actor, project=project, **body))


@api.patch(
    "projects/<project>/workspaces/<workspace_id>",
    body=WorkspaceBody,
    query=InCompany,
    needs=Can.MANAGE,
    guard=_operator_only,
)
def update_workspace(actor: Actor, project: Project, workspace_id: str, body: Json) -> Json:
    workspace = Workspace.objects.filter(project=project).by_id(workspace_id)
    workspace = services.workspace_update(actor=actor, workspace=workspace, **body)
    return WORKSPACE.one(workspace)


@api.delete("projects/<project>/workspaces/<workspace_id>", query=InCompany, needs=Can.MANAGE)
def delete_workspace(actor: Actor, project: Project, workspace_id: str) -> Json:
    workspace = Workspace.objects.filter(project=project).by_id(workspace_id)
    services.workspace_delete(actor=actor, workspace=workspace)
    return WORKSPACE.one(workspace)
