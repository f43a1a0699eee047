from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.admin import Done, ServiceAdmin, actor_of, display, row_action
from companies.notices import channels
from companies.notices.models import Delivery
from companies.org.actor import Actor

_TONES = {"sent": "green", "pending": "amber", "failed": "red"}


def outcome(delivery: Delivery) -> str:
    is_retrying = delivery.status == Delivery.Status.PENDING and delivery.error
    label = _("Trying again") if is_retrying else delivery.get_status_display()
    return display.pill(label, _TONES.get(delivery.status, "grey"))


@admin.register(Delivery)
class DeliveryAdmin(ServiceAdmin):
    """What went to the shared channels, and to the person's own mailbox."""

    change_list_template = "notices/deliveries.html"
    detail_template = "notices/delivery.html"
    empty_message = gettext_lazy("No notice has been sent yet.")
    fields = ["title"]
    list_display = ["title", "place", "state", "when"]
    list_filter = ["status"]
    list_select_related = ["channel"]
    ordering = ["-created_at"]

    def get_queryset(self, request: Any) -> Any:
        is_theirs = Q(channel__member=None) | Q(channel__member__user=request.user)
        return super().get_queryset(request).filter(is_theirs).defer("notices")

    def detail(self, request: HttpRequest, delivery: Delivery) -> dict[str, Any]:
        has_say = channels.has_say(actor_of(request), delivery.channel)
        may_retry = has_say and delivery.error and not delivery.is_test
        return {"outcome": outcome(delivery), "place": self.place(delivery), "may_retry": may_retry}

    @admin.display(description=gettext_lazy("Sent to"))
    def place(self, delivery: Delivery) -> str:
        return _("My email") if delivery.channel.member_id else delivery.channel.name

    @admin.display(description=gettext_lazy("Status"))
    def state(self, delivery: Delivery) -> str:
        if not delivery.error:
            return outcome(delivery)
        return format_html(
            '{} <span class="muted small">{}</span>', outcome(delivery), delivery.error
        )

    @admin.display(description=gettext_lazy("When"), ordering="created_at")
    def when(self, delivery: Delivery) -> str:
        return display.ago(delivery.created_at)

    @row_action
    def retry(self, request: HttpRequest, actor: Actor, delivery: Delivery) -> Done:
        channels.delivery_retry(actor=actor, delivery=delivery)
        return Done(_("It is being sent again."))
