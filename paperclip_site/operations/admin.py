from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.decorators import display

from agents.staff.runtimes import RUNTIMES
from companies.base.admin import actor_of
from runs.engine import hosts
from runs.models import Host, Run

# Single sign-on is set up by variables, so django-allauth's own pages would only mislead.
admin.site.unregister([EmailAddress, SocialAccount, SocialApp, SocialToken])


@admin.register(Host)
class HostAdmin(ModelAdmin):
    """The machines that run agents, for the operator to look at."""

    list_display = ["name", "state", "load", "can_run", "last_heard"]
    list_display_links = None
    ordering = ["name"]
    actions = None

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_operator

    has_module_permission = has_view_permission

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": _("Hosts")})

    def get_queryset(self, request: HttpRequest) -> Any:
        running = Run.objects.filter(status=Run.Status.RUNNING, host=OuterRef("name"))
        return Host.objects.annotate(
            live=Subquery(running.values("host").annotate(n=Count("*")).values("n")),
        ).order_by("name")

    @display(description=_("state"), label={"up": "success", "down": "danger"})
    def state(self, host: Any) -> tuple[str, Any]:
        is_alive = hosts.alive().filter(pk=host.pk).exists()
        return ("up", _("Running")) if is_alive else ("down", _("Not answering"))

    @display(description=_("load"))
    def load(self, host: Any) -> str:
        return _("%(live)s of %(most)s runs") % {"live": host.live or 0, "most": host.max_runs}

    @display(description=_("runtimes"))
    def can_run(self, host: Host) -> str:
        return ", ".join(gettext(RUNTIMES[n].label) if n in RUNTIMES else n for n in host.runtimes)

    @display(description=_("last heard from"))
    def last_heard(self, host: Host) -> str:
        return naturaltime(host.updated_at)
