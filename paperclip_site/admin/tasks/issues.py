from collections import defaultdict
from typing import Any

from django.contrib import admin, messages
from django.db.models import Window
from django.db.models.functions import RowNumber
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.issues.models import Issue
from agents.issues.search import search_issues
from agents.issues.services.creating import issue_create
from agents.issues.services.updating import issue_delete, issue_update
from agents.staff.models import Agent
from agents.staff.selectors import employed
from companies.base.admin import Done, actor_of, list_action, list_view, picked
from companies.base.admin.display import admin_url, ago, pill, state, who
from companies.base.admin.widgets import Picker
from companies.base.models import as_uuid, id_in
from companies.org.actor import Actor, Can
from paperclip_site.admin.tasks.conversation import ConversationAdmin
from paperclip_site.admin.tasks.forms import NewTaskForm, StatusFilter, TaskForm
from runs.admin.runs import of_agent

Status = Issue.Status
DIALOG_FIELDS = ["title", "description", "assignee_agent", "priority", "project", "parent"]
LANES = [status for status in Status if status != Status.CANCELLED]
LANE_CARDS = 25
MOST_COUNTED = 999


def _setting(label: Any, **changes: Any) -> Any:
    @admin.action(description=label, permissions=["change"])
    def action(model_admin: Any, request: HttpRequest, rows: Any) -> None:
        model_admin.for_each(
            request, rows, lambda actor, row: model_admin.update(actor, row, changes)
        )

    action.__name__ = "set_" + "_".join(changes.values())
    return action


def _newest_in_lanes(rows: Any) -> dict[str, list[int]]:
    """Each lane's task numbers, as far as they are counted. Only the done ones are very many."""
    rows = rows.order_by("-number").values_list("status", "number")
    unfinished = rows.filter(status__in=[lane for lane in LANES if lane != Status.DONE])
    placed = unfinished.alias(place=Window(RowNumber(), partition_by="status", order_by="-number"))
    done = rows.filter(status=Status.DONE)[: MOST_COUNTED + 1]
    numbers = defaultdict(list)
    for status, number in (*placed.filter(place__lte=MOST_COUNTED + 1), *done):
        numbers[status].append(number)
    return numbers


@admin.register(Issue)
class IssueAdmin(ConversationAdmin):
    add_needs = change_needs = Can.WORK
    delete_needs = Can.MANAGE
    form = TaskForm
    add_label = _("New task")
    empty_message = _("No tasks yet. Write one and give it to an agent, who starts at once.")
    change_list_template = "tasks/list.html"
    list_display = ["task", "assignee", "in_project", "urgency", "updated"]
    list_filter = [
        StatusFilter,
        picked("assignee_agent"),
        picked("assignee_user"),
        picked("project"),
        "priority",
        picked("labels"),
    ]
    list_select_related = ["assignee_agent", "assignee_user", "project"]
    list_leaves_out = ["description", "project__env", *of_agent("assignee_agent")]
    search_fields = ["title"]
    ordering = ["-number"]
    actions = [
        "assign",
        _setting(_("Start"), status=Status.TODO),
        _setting(_("Mark as done"), status=Status.DONE),
        _setting(_("Move to the backlog"), status=Status.BACKLOG),
        _setting(_("Mark as cancelled"), status=Status.CANCELLED),
        _setting(_("Set high priority"), priority=Issue.Priority.HIGH),
        _setting(_("Set low priority"), priority=Issue.Priority.LOW),
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        main = ["title", "description", ("assignee_agent", "status", "priority")]
        more = [("project", "goal"), ("due_at", "assignee_user"), "parent", "blocked_by", "labels"]
        return [
            (None, {"fields": main if obj else [*main, "needs_review"]}),
            (
                _("More"),
                {"fields": [*more, "billing_code"], "classes": [] if obj else ["collapse"]},
            ),
        ]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        return super().get_form(
            request, obj, change, form=TaskForm if obj else NewTaskForm, **options
        )

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Issue:
        return issue_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Issue, changes: dict[str, Any]) -> object:
        """Choosing an agent takes the task from its person, and the other way round."""
        if changes.get("assignee_agent_id") or changes.get("assignee_user_id"):
            changes = {"assignee_agent_id": None, "assignee_user_id": None} | changes
        return issue_update(actor=actor, issue=row, **changes)

    def remove(self, actor: Actor, row: Issue) -> None:
        issue_delete(actor=actor, issue=row)

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """An identifier such as ACM-4 works in place of the id."""
        if not as_uuid(object_id):
            named = Issue.objects.visible_to(actor_of(request)).filter(identifier=object_id.upper())
            object_id = str(named.values_list("pk", flat=True).first())
        return super().get_object(request, object_id, from_field)

    def get_search_results(self, request: HttpRequest, rows: Any, words: str) -> tuple[Any, bool]:
        rows = rows.filter(hidden_at=None)
        return (rows.filter(pk__in=search_issues(rows, words)) if words.strip() else rows), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        field = Issue._meta.get_field("assignee_agent")
        agents: Any = field.formfield(
            queryset=self.get_field_queryset(None, field, request),
            widget=Picker({"aria-label": gettext("Agent")}),
            empty_label=gettext("Choose an agent"),
        )
        return super().changelist_view(
            request, {"picker": lambda: agents.widget.render("agent", "")}
        )

    @admin.display(description=_("task"), ordering="number")
    def task(self, issue: Issue) -> str:
        return format_html(
            '<span class="titled">{}<span class="ref">{}</span><span>{}</span>{}</span>',
            state(issue.status, issue.get_status_display()),
            issue.identifier,
            issue.title,
            pill(_("Running"), "blue") if issue.execution_run_id else "",
        )

    @admin.display(description=_("with"), empty_value="")
    def assignee(self, issue: Issue) -> str:
        return who(issue.assignee_agent or issue.assignee_user)

    @admin.display(description=_("project"), empty_value="")
    def in_project(self, issue: Issue) -> str:
        return format_html('<span class="muted">{}</span>', issue.project) if issue.project else ""

    @admin.display(description=_("priority"), ordering="rank")
    def urgency(self, issue: Issue) -> str:
        html = '<span class="priority" data-priority="{}">{}</span>'
        return format_html(html, issue.priority, issue.get_priority_display())

    @admin.display(description=_("updated"), ordering="updated_at")
    def updated(self, issue: Issue) -> str:
        return ago(issue.updated_at)

    @admin.action(description=_("Give to an agent"), permissions=["change"])
    def assign(self, request: HttpRequest, rows: Any) -> None:
        agents = Agent.objects.filter(company_id=id_in(self.company_id_of(request)))
        if agent := agents.filter(pk=id_in(request.POST.get("agent"))).first():
            changes = {"assignee_agent_id": agent.pk}
            self.for_each(request, rows, lambda actor, row: self.update(actor, row, changes))
        else:
            self.message_user(request, gettext("Choose the agent to give them to."), messages.ERROR)

    @list_view
    def board(self, request: HttpRequest) -> HttpResponse:
        changelist = self.get_changelist_instance(request)
        numbers = _newest_in_lanes(changelist.queryset)
        shown = [number for lane in LANES for number in numbers[lane][:LANE_CARDS]]
        cards = changelist.apply_select_related(self.get_queryset(request).filter(number__in=shown))
        lanes = [
            {
                "status": status,
                "cards": [card for card in cards if card.status == status],
                "count": len(numbers[status]),
                "url": self.list_url() + changelist.get_query_string({"status": status.value}),
            }
            for status in LANES
        ]
        context = {"cl": changelist, "lanes": lanes, "most_counted": MOST_COUNTED}
        return self.show(request, "tasks/board.html", gettext("Tasks"), **context)

    @list_view
    def dialog(self, request: HttpRequest) -> HttpResponse:
        initial = {name: request.GET[name] for name in DIALOG_FIELDS if name in request.GET}
        agents = employed(id_in(self.company_id_of(request))).values_list("pk", flat=True)[:2]
        if len(agents) == 1:
            initial.setdefault("assignee_agent", str(agents[0]))
        form = self.get_form(request, fields=DIALOG_FIELDS)(initial=initial, auto_id="new_%s")
        form.fields["title"].widget.attrs["autofocus"] = True
        return render(request, "tasks/dialog.html", {"form": form})

    @list_action
    def start(self, request: HttpRequest, actor: Actor) -> Done:
        return Done(location=admin_url(self.submit(request, None, DIALOG_FIELDS)))
