from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import OuterRef, Q, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from companies.base.admin import (
    Done,
    ServiceAdmin,
    ServiceForm,
    actor_of,
    display,
    list_view,
    row_action,
)
from companies.base.zones import zone_field
from companies.notices import channels
from companies.notices.admin.deliveries import outcome
from companies.notices.models import Channel, Delivery, Timing, Topic
from companies.org.actor import Actor, Can
from companies.org.models import Member

Kind = Channel.Kind
_ADDRESS_HELP: dict[str, Any] = {
    Kind.EMAIL.value: "",
    Kind.CHAT.value: gettext_lazy(
        "The webhook URL that Slack, Teams or Discord gives you, tgram://BOT_TOKEN/CHAT_ID for "
        "Telegram, or any other apprise URL."
    ),
    Kind.WEBHOOK.value: gettext_lazy("Each notice is posted there as signed JSON."),
    Kind.OPENCLAW.value: gettext_lazy("Such as http://127.0.0.1:18789/hooks/agent."),
}
_SECRET_HELP: dict[str, Any] = {
    Kind.WEBHOOK.value: gettext_lazy("Left empty at first, one is made and shown once."),
    Kind.OPENCLAW.value: gettext_lazy("The hooks.token from OpenClaw's settings."),
}


def _kind(request: Any, channel: Channel | None) -> str:
    if (kind := (channel and channel.kind) or request.GET.get("kind")) not in Kind.values:
        raise Http404
    return str(kind)


def _addressing(request: Any, channel: Channel | None) -> list[str]:
    """The fields that say where notices go, if this person may set them."""
    if not (actor_of(request).is_operator or (channel and channel.member)):
        return []
    return ["address", "secret"] if _kind(request, channel) in _SECRET_HELP else ["address"]


class ChannelForm(ServiceForm):
    def prepare(self) -> None:
        channel = self.instance
        self.kind = _kind(self.request, channel)
        for name in _addressing(self.request, channel):
            self.fields[name] = self._sealed_field(name)
        if self.kind == Kind.EMAIL and "address" in self.fields:
            self.fields["address"] = forms.EmailField(label=_("Email address"), max_length=254)
            self.initial["address"] = channel.recipient
        for topic in Topic:
            self.fields[topic] = forms.ChoiceField(
                label=topic.label, choices=Timing, widget=forms.RadioSelect({"class": "timings"})
            )
            standard = channels.STANDARD_TIMINGS[topic]
            self.initial[topic] = standard if self.is_new else channel.timing(topic)
        self.fields["timezone"] = zone_field()
        self.initial["timezone"] = (
            self.fields["timezone"].initial if self.is_new else channel.timezone
        )
        self.fields["digest_at"].widget = forms.TimeInput({"type": "time"}, "%H:%M")

    def _sealed_field(self, name: str) -> forms.CharField:
        is_address = name == "address"
        kept = {} if self.is_new else {"placeholder": _("Stored. Type here to replace it.")}
        # An address can be read while it is typed. Like the secret, it is never put into a page.
        look = {"type": "text", "autocomplete": "off"} if is_address else {}
        return forms.CharField(
            label=_("Address") if is_address else _("Secret"),
            help_text=(_ADDRESS_HELP if is_address else _SECRET_HELP)[self.kind],
            required=self.is_new and (is_address or self.kind == Kind.OPENCLAW),
            max_length=4000,
            widget=forms.PasswordInput({"autocomplete": "new-password", **look, **kept}),
        )

    def values(self) -> dict[str, Any]:
        values = super().values()
        timings = {topic: values.pop(topic) for topic in Topic.values if topic in values}
        extra = {"kind": self.kind} if self.is_new else {}
        return values | extra | ({"timings": timings} if timings else {})


@admin.register(Channel)
class ChannelAdmin(ServiceAdmin):
    """The list has the shared channels. A person's own is reached through `mine`."""

    form = ChannelForm
    raw_fields = ("address", "secret")
    add_label = gettext_lazy("New channel")
    empty_message = gettext_lazy(
        "The operator can send notices to a team's chat or mailbox, or to another system."
    )
    detail_template = "notices/channel.html"
    change_list_template = "notices/channels.html"
    list_before_template = "notices/own.html"
    change_form_template = "notices/form.html"
    list_display = ["name", "way", "destination", "latest"]
    ordering = ["name"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return actor_of(request).is_operator and self.allows(request, Can.MANAGE)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(obj) and channels.has_say(actor_of(request), obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj) and obj.member is None

    def get_queryset(self, request: Any) -> Any:
        rows = super().get_queryset(request)
        if "object_id" in request.resolver_match.kwargs:
            return rows.filter(Q(member=None) | Q(member__user=request.user))
        tried = Delivery.objects.filter(channel=OuterRef("pk"), attempts__gt=0).order_by("-pk")
        return rows.filter(member=None).annotate(last_error=Subquery(tried.values("error")[:1]))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            raise Http404
        name = [] if obj and obj.member else ["name"]
        return [
            (None, {"fields": [*name, *_addressing(request, obj)]}),
            (_("What to send"), {"fields": [*Topic.values, ("digest_at", "timezone")]}),
        ]

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **options: Any) -> Any:
        columns = ["digest_at"] if obj and obj.member else ["name", "digest_at"]
        return super().get_form(request, obj, change, **options | {"fields": columns})

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        own = super().get_queryset(request).filter(member__user=request.user).first()
        context = {"title": _("Notices"), "kinds": Kind.choices, "own": own}
        return super().changelist_view(request, context | {"lacks_mail": not settings.EMAIL_IS_SET})

    def render_change_form(self, request: Any, context: Any, *args: Any, **options: Any) -> Any:
        response = super().render_change_form(request, context, *args, **options)
        if context["original"] is None:
            response.context_data["title"] = Kind(_kind(request, None)).label
        return response

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Channel:
        return channels.channel_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Channel, changes: dict[str, Any]) -> Channel:
        return channels.channel_update(actor=actor, channel=row, **changes)

    def remove(self, actor: Actor, row: Channel) -> None:
        channels.channel_delete(actor=actor, channel=row)

    def response_add(self, request: HttpRequest, obj: Any, *args: Any) -> HttpResponse:
        if obj.kind == Kind.WEBHOOK and not request.POST.get("secret", "").strip():
            return self.show(request, "notices/secret.html", obj.name, channel=obj)
        return super().response_add(request, obj, *args)

    def detail(self, request: HttpRequest, channel: Channel) -> dict[str, Any]:
        latest = channel.deliveries.defer("notices").order_by("-created_at")[:20]
        return {
            "deliveries": [(each, outcome(each)) for each in latest],
            "timings": [(topic.label, Timing(channel.timing(topic)).label) for topic in Topic],
            "has_say": self.has_change_permission(request, channel),
            "lacks_mail": channel.kind == Kind.EMAIL and not settings.EMAIL_IS_SET,
        }

    @admin.display(description=gettext_lazy("Kind"))
    def way(self, channel: Channel) -> str:
        return _("Chat") if channel.kind == Kind.CHAT else channel.get_kind_display()

    @admin.display(description=gettext_lazy("Status"))
    def latest(self, channel: Any) -> str:
        if not channel.enabled:
            return display.pill(_("Switched off"))
        if channel.last_error is None:
            return display.pill(_("Nothing sent yet"))
        if channel.last_error:
            return display.pill(_("Not getting through"), "red")
        return display.pill(_("Working"), "green")

    @list_view
    def mine(self, request: Any) -> HttpResponse:
        member = Member.objects.need(company_id=self.company_id_of(request), user=request.user)
        channel = channels.own_channel(member)
        view = "change" if channel.recipient else "edit"
        return HttpResponseRedirect(display.admin_url(channel, view))

    @row_action
    def test(self, request: HttpRequest, actor: Actor, channel: Channel) -> Done:
        channels.channel_test(actor=actor, channel=channel)
        return Done(_("A test is on its way. The history shows whether it arrives."))

    @row_action
    def switch(self, request: HttpRequest, actor: Actor, channel: Channel) -> None:
        channels.channel_update(actor=actor, channel=channel, enabled="on" in request.POST)
