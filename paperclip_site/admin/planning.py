"""Goals and projects, each with the progress of its tasks."""

from collections import Counter, defaultdict
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import Count, Q
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.budgets.selectors import daily_spend, month_of
from agents.issues.models import Issue
from companies.base.admin import (
    Done,
    ServiceAdmin,
    ServiceForm,
    actor_of,
    current_company,
    row_action,
)
from companies.base.admin.display import badge, tree, who
from companies.base.admin.forms import renamed
from companies.base.admin.settings_fields import BindingsField, check_no_half_mask, shown
from companies.org.actor import Actor, Can
from companies.planning import services
from companies.planning.models import Goal, Project
from runs.admin.config_form import folder_warnings

WORKSPACE = ("cwd", "repo_url", "repo_ref")
MOST_SHOWN = 30


def _counts(tasks: Any, *by: str) -> Any:
    counted = tasks.exclude(status=Issue.Status.CANCELLED).values_list(*by)
    return counted.annotate(
        all=Count("*"), done=Count("status", filter=Q(status=Issue.Status.DONE))
    )


def goal_progress(company_id: Any) -> dict[UUID, Counter[str]]:
    """A task counts once for its goal, or else its project's goals, and for every goal above."""
    parents = dict(Goal.objects.filter(company_id=company_id).values_list("pk", "parent_id"))
    of_project = defaultdict(list)
    for project_id, goal_id in Project.goals.through.objects.filter(
        goal__company_id=company_id
    ).values_list("project_id", "goal_id"):
        of_project[project_id].append(goal_id)
    projects = Project.objects.filter(company_id=company_id)
    by = ("project", "goal")  # asked apart, each is read from the index alone
    counts = [
        *_counts(Issue.objects.filter(project__in=projects), *by),
        *_counts(Issue.objects.filter(project=None, goal__in=parents), *by),
    ]
    progress: dict[UUID, Counter[str]] = defaultdict(Counter)
    for project_id, goal_id, total, done in counts:
        reached, level = set(), {goal_id} if goal_id else set(of_project[project_id])
        while level:
            reached |= level
            level = {parents.get(each) for each in level} - reached - {None}
        for each in reached:
            progress[each].update(all=total, done=done)
    return progress


def _with_counts(projects: Any) -> list[Any]:
    found = {project.pk: project for project in projects}
    counted = _counts(Issue.objects.filter(project__in=found), "project")
    counts = {pk: Counter(all=total, done=done) for pk, total, done in counted}
    for project in found.values():
        project.counts = counts.get(project.pk, Counter())
    return list(found.values())


def _progress(counts: Counter[str]) -> str:
    return render_to_string("staff/progress.html", {"counts": counts})


def _open_tasks(among: Q) -> Any:
    tasks = Issue.objects.filter(among, status__in=[Issue.Status.BACKLOG, *Issue.ACTIVE])
    shown = tasks.filter(hidden_at=None).select_related("assignee_agent", "assignee_user")
    return shown.order_by("rank", "-number")[:MOST_SHOWN]


@admin.register(Goal)
class GoalAdmin(ServiceAdmin):
    add_needs = change_needs = delete_needs = Can.WORK
    detail_template = "staff/goal.html"
    add_label = _("New goal")
    empty_message = _("Goals tell every agent why its work matters. Write the company’s first.")
    fields = ["title", "description", ("parent", "owner_agent"), ("level", "status")]
    list_display = ["goal", "standing", "owner", "progress"]
    list_select_related = ["owner_agent"]
    list_per_page = 500
    search_fields = ["title"]
    ordering = ["created_at"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        level = Goal.Level.TEAM if self.get_queryset(request).exists() else Goal.Level.COMPANY
        return {"level": level, "status": Goal.Status.ACTIVE} | super().get_changeform_initial_data(
            request
        )

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        changelist.result_list = tree(list(changelist.result_list), "parent_id")
        progress = goal_progress(self.company_id_of(request))
        for goal in changelist.result_list:
            goal.counts = progress[goal.pk]
        return changelist

    def detail(self, request: HttpRequest, goal: Goal) -> dict[str, Any]:
        progress = goal_progress(goal.company_id)
        children: list[Any] = list(goal.children.order_by("created_at")[: self.list_per_page])
        for child in children:
            child.counts = progress[child.pk]
        projects = _with_counts(goal.projects.order_by("name")[:MOST_SHOWN])
        return {
            "counts": progress[goal.pk],
            "children": children,
            "projects": projects,
            "tasks": _open_tasks(
                Q(company_id=goal.company_id, goal=goal) | Q(goal=None, project__in=projects)
            ),
        }

    @admin.display(description=_("goal"))
    def goal(self, goal: Any) -> str:
        return format_html(
            '<span class="branch" style="--depth:{0}" data-depth="{0}">{1}</span>',
            min(goal.depth, 12),
            goal,
        )

    @admin.display(description=_("status"))
    def standing(self, goal: Goal) -> str:
        return badge(goal)

    @admin.display(description=_("owner"), empty_value="")
    def owner(self, goal: Goal) -> str:
        return who(goal.owner_agent)

    @admin.display(description=_("tasks"))
    def progress(self, goal: Any) -> str:
        return _progress(goal.counts)

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Goal:
        return services.goal_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Goal, changes: dict[str, Any]) -> Goal:
        return services.goal_update(actor=actor, goal=row, **changes)

    def remove(self, actor: Actor, row: Goal) -> None:
        services.goal_delete(actor=actor, goal=row)


class OperatorProjectForm(ServiceForm):
    cwd = forms.CharField(
        label=_("Folder"),
        max_length=1000,
        required=False,
        help_text=_("In a git repository, each task gets a branch of its own."),
    )
    repo_url = forms.CharField(label=_("Repository address"), max_length=1000, required=False)
    repo_ref = forms.CharField(label=_("Branch"), max_length=200, required=False)
    variables = forms.CharField(required=False)

    def prepare(self) -> None:
        project, company_id = self.instance, getattr(current_company(self.request), "pk", None)
        self.fields["variables"] = variables = BindingsField(
            company_id, label=gettext("Environment variables"), required=False
        )
        self.initial["variables"] = variables.written(project.env)
        if not self.is_new:
            primary = project.workspaces.filter(is_primary=True).values(*WORKSPACE).first()
            self.initial.update(shown(company_id, primary or {}))

    def clean(self) -> dict[str, Any] | None:
        check_no_half_mask(
            [
                self.cleaned_data.get(name)
                for name in self.changed_data
                if name in (*WORKSPACE, "variables")
            ]
        )
        return super().clean()


class ProjectFilter(admin.SimpleListFilter):
    """Archived projects are listed only when asked for."""

    title, parameter_name = _("status"), "status"

    def lookups(self, request: Any, model_admin: Any) -> Any:
        return [*Project.Status.choices, ("archived", _("Archived"))]

    def queryset(self, request: Any, queryset: Any) -> Any:
        if self.value() == "archived":
            return queryset.exclude(archived_at=None)
        current = queryset.filter(archived_at=None)
        return current.filter(status=self.value()) if self.value() else current


@admin.register(Project)
class ProjectAdmin(ServiceAdmin):
    add_needs = change_needs = Can.WORK
    delete_needs = Can.MANAGE
    raw_fields = ("variables", "repo_url")
    detail_template = "staff/project.html"
    add_label = _("New project")
    empty_message = _("A project gathers the tasks that serve one end, such as a launch.")
    list_display = ["name", "standing", "lead", "due", "progress"]
    list_filter = [ProjectFilter]
    list_select_related = ["lead_agent"]
    search_fields = ordering = ["name"]

    def _sets_host(self, request: HttpRequest) -> bool:
        return actor_of(request).is_operator and self.has_change_permission(request)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        main = (
            None,
            {"fields": ["name", "description", ("status", "lead_agent", "target_date"), "goals"]},
        )
        advanced = (
            _("Advanced"),
            {"fields": ["cwd", ("repo_url", "repo_ref"), "variables"], "classes": ["collapse"]},
        )
        return [main, advanced] if self._sets_host(request) else [main]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = OperatorProjectForm if self._sets_host(request) else ServiceForm
        return super().get_form(request, obj, change, form=form, **options)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        _with_counts(changelist.result_list)
        return changelist

    def offer(self, rows: Any) -> Any:
        return rows.filter(archived_at=None).order_by("name")

    def detail(self, request: HttpRequest, project: Any) -> dict[str, Any]:
        return {
            "counts": _with_counts([project])[0].counts,
            "goals": project.goals.order_by("created_at")[:MOST_SHOWN],
            "tasks": _open_tasks(Q(company_id=project.company_id, project=project)),
            "month": month_of(project),
            "daily": daily_spend(project),
        }

    @row_action
    def archive(self, request: HttpRequest, actor: Actor, project: Project) -> Done:
        services.project_update(actor=actor, project=project, archived_at=timezone.now())
        return Done(gettext("It is archived. Its tasks and spend stay."))

    @row_action
    def restore(self, request: HttpRequest, actor: Actor, project: Project) -> None:
        services.project_update(actor=actor, project=project, archived_at=None)

    @admin.display(description=_("status"))
    def standing(self, project: Project) -> str:
        return badge(project)

    @admin.display(description=_("lead"), empty_value="")
    def lead(self, project: Project) -> str:
        return who(project.lead_agent)

    @admin.display(description=_("target date"), empty_value="")
    def due(self, project: Project) -> Any:
        return project.target_date

    @admin.display(description=_("tasks"))
    def progress(self, project: Any) -> str:
        tasks = reverse("admin:issues_issue_changelist")
        return format_html(
            '<a href="{}?project={}">{}</a>', tasks, project.pk, _progress(project.counts)
        )

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Project:
        workspace = {name: given for name in WORKSPACE if (given := values.pop(name, ""))}
        values = renamed(values, goals="goal_ids", variables="env")
        return services.project_create(
            actor=actor, company_id=company_id, workspace=workspace, **values
        )

    def update(self, actor: Actor, row: Project, changes: dict[str, Any]) -> None:
        place = {name: changes.pop(name) for name in WORKSPACE if name in changes}
        services.project_update(
            actor=actor, project=row, **renamed(changes, goals="goal_ids", variables="env")
        )
        if not place:
            return
        primary = row.workspaces.filter(is_primary=True).first()
        if primary is None:
            services.workspace_create(actor=actor, project=row, **place)
        elif place.get("cwd", primary.cwd) or place.get("repo_url", primary.repo_url):
            services.workspace_update(actor=actor, workspace=primary, **place)
        else:
            services.workspace_delete(actor=actor, workspace=primary)

    def remove(self, actor: Actor, row: Project) -> None:
        services.project_delete(actor=actor, project=row)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if folder := form.cleaned_data.get("cwd"):
            for warning in folder_warnings([folder]):
                self.message_user(request, warning, "warning")
        return super().save_form(request, form, change)
