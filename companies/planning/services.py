import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from companies.activity import audit
from companies.base.errors import AgainstRule, Invalid
from companies.base.models import check_no_cycle, check_references, delete_or_explain
from companies.base.names import free_name
from companies.base.writes import editing, writing
from companies.org.actor import Actor, Can
from companies.planning.models import Goal, Project, Workspace
from companies.vault.bindings import settings_admit

# It would be stored in the clear, and be among git's arguments.
_LOGIN_IN_ADDRESS = re.compile(r"(https?://[^/]*|[\w+]+://[^/]*:[^/]*)@", re.IGNORECASE)


def goal_create(*, actor: Actor, company_id: UUID, **values: Any) -> Goal:
    actor.require(Can.WORK, company_id)
    with writing(company_id):
        check_references(Goal, company_id, values)
        goal = Goal.objects.create(company_id=company_id, **values)
        audit.record(actor, "goal.created", goal)
    return goal


def goal_update(*, actor: Actor, goal: Goal, **changes: Any) -> Goal:
    with editing(actor, Can.WORK, goal) as goal:
        check_references(Goal, goal.company_id, changes)
        check_no_cycle(
            goal, "parent", changes.get("parent_id"), _("A goal cannot be part of itself.")
        )
        if previous := goal.change(**changes):
            audit.record_change(actor, "goal.updated", goal, previous)
    return goal


def goal_delete(*, actor: Actor, goal: Goal) -> None:
    with editing(actor, Can.WORK, goal) as goal:
        goal.children.update(parent_id=goal.parent_id)
        delete_or_explain(goal)
        audit.record(actor, "goal.deleted", goal)


def project_create(
    *,
    actor: Actor,
    company_id: UUID,
    goal_ids: Sequence[UUID] = (),
    workspace: dict[str, Any] | None = None,
    **values: Any,
) -> Project:
    actor.require(Can.WORK, company_id)
    with writing(company_id):
        project = Project(company_id=company_id)
        values = _admit(actor, project, values)
        project = Project.objects.create(company_id=company_id, **values)
        _link_goals(project, goal_ids)
        audit.record(actor, "project.created", project)
        if workspace:
            workspace_create(actor=actor, project=project, **workspace)
    return project


def project_update(
    *, actor: Actor, project: Project, goal_ids: Sequence[UUID] | None = None, **changes: Any
) -> Project:
    with editing(actor, Can.WORK, project) as project:
        previous = project.change(**_admit(actor, project, changes))
        if goal_ids is not None:
            _link_goals(project, goal_ids)
            audit.record_change(actor, "project.updated", project, previous, goal_ids=goal_ids)
        elif previous:
            audit.record_change(actor, "project.updated", project, previous)
    return project


def project_delete(*, actor: Actor, project: Project) -> None:
    with editing(actor, Can.MANAGE, project) as project:
        delete_or_explain(project)
        audit.record(actor, "project.deleted", project)


def _admit(actor: Actor, project: Project, values: dict[str, Any]) -> dict[str, Any]:
    check_references(Project, project.company_id, values)
    if "name" in values:
        others = Project.objects.filter(company_id=project.company_id).exclude(pk=project.pk)
        values |= free_name(others, values["name"], "project")
    if "env" in values:
        values |= settings_admit(
            project.company_id, {"env": values["env"] or {}}, stored={"env": project.env}
        )
        if values["env"] != project.env:
            actor.require_operator(_("environment variables"))
    return values


def _link_goals(project: Project, goal_ids: Sequence[Any]) -> None:
    Goal.objects.check_ids(project.company_id, *goal_ids)
    project.goals.set(goal_ids)


def workspace_create(*, actor: Actor, project: Project, **values: Any) -> Workspace:
    with editing(actor, Can.WORK, project) as project:
        workspace = Workspace(company_id=project.company_id, project=project, **values)
        _check_workspace(actor, workspace)
        workspace.is_primary = workspace.is_primary or not project.workspaces.exists()
        if workspace.is_primary:
            project.workspaces.update(is_primary=False)
        workspace.save()
        audit.record(actor, "project.workspace_created", project, workspace_id=workspace.pk)
    return workspace


def workspace_update(*, actor: Actor, workspace: Workspace, **changes: Any) -> Workspace:
    with editing(actor, Can.WORK, workspace) as workspace:
        if changes.get("is_primary"):
            _siblings(workspace).update(is_primary=False)
        workspace.change(**changes)
        _check_workspace(actor, workspace)
        _keep_one_primary(workspace.project)
        audit.record(
            actor, "project.workspace_updated", workspace.project, workspace_id=workspace.pk
        )
        workspace.refresh_from_db()
    return workspace


def workspace_delete(*, actor: Actor, workspace: Workspace) -> None:
    with editing(actor, Can.WORK, workspace) as workspace:
        actor.require_operator(_("folders and repositories"))
        delete_or_explain(workspace)
        _keep_one_primary(workspace.project)
        audit.record(
            actor, "project.workspace_deleted", workspace.project, workspace_id=workspace.pk
        )


def _siblings(workspace: Workspace) -> Any:
    return Workspace.objects.filter(project_id=workspace.project_id).exclude(pk=workspace.pk)


def _check_workspace(actor: Actor, workspace: Workspace) -> None:
    actor.require_operator(_("folders and repositories"))
    if not (workspace.cwd or workspace.repo_url):
        raise Invalid(_("A workspace needs a folder (cwd) or a repository (repoUrl)."), field="cwd")
    if _LOGIN_IN_ADDRESS.match(workspace.repo_url):
        raise AgainstRule(
            _("Leave the login out of the address. Give git an SSH key or a credential helper."),
            field="repo_url",
        )
    for field in ("repo_url", "repo_ref"):
        if getattr(workspace, field).startswith("-"):
            raise AgainstRule(_("A repository or branch cannot start with a dash."), field=field)


def _keep_one_primary(project: Project) -> None:
    if first := project.workspaces.order_by("-is_primary", "created_at").first():
        first.change(is_primary=True)
