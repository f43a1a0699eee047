from contextlib import suppress

from rest_framework import serializers

from agents.issues.api.issues import present_context
from agents.issues.models import Issue
from companies.base.api.bodies import OPTIONAL, Query
from companies.base.api.routes import api
from companies.base.api.wire import Json
from runs.adapters.base import Failure
from runs.engine.checkouts import Checkout, workspace_of


class ContextQuery(Query):
    wake_comment_id = serializers.UUIDField(**OPTIONAL)


@api.get("issues/<issue>/heartbeat-context", query=ContextQuery)
def get_context(issue: Issue, query: Json) -> Json:
    """Read what a woken agent needs: the issue, why it matters, what is new, and its worktree."""
    return present_context(issue, **query) | {"currentExecutionWorkspace": _worktree(issue)}


def _worktree(issue: Issue) -> Json | None:
    """The task's git worktree on this machine, from its first run until it is tidied away."""
    workspace, checkout = workspace_of(issue), None
    with suppress(Failure):
        checkout = workspace and Checkout.of(issue, workspace)
    if not (workspace and checkout and checkout.is_ready):
        return None
    return {
        "id": issue.pk,
        "companyId": issue.company_id,
        "projectId": issue.project_id,
        "projectWorkspaceId": workspace.pk,
        "sourceIssueId": issue.pk,
        "name": checkout.branch,
        "mode": "isolated_workspace",
        "strategyType": "git_worktree",
        "status": "active",
        "cwd": str(checkout.folder),
        "repoUrl": workspace.repo_url or None,
        "baseRef": workspace.repo_ref or None,
        "branchName": checkout.branch,
        "runtimeServices": [],
    }
