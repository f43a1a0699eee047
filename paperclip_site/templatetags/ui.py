from typing import Any

from django import template
from django.contrib.admin.views.main import PAGE_VAR
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from companies.base.admin import display
from companies.base.language import retold
from paperclip_site.markdown import render

register = template.Library()

for _tag in (display.icon, display.badge, display.pill, display.state, display.avatar):
    register.simple_tag(_tag)
register.simple_tag(display.who)
register.simple_tag(display.meter)
for _filter in (display.admin_url, display.ago, display.duration, retold):
    register.filter(_filter)


@register.simple_tag(takes_context=True)
def markdown(context: Any, text: str | None) -> SafeString:
    return render(text or "", getattr(context.get("current_company"), "issue_prefix", ""))


@register.simple_tag(takes_context=True)
def post(
    context: Any, url: str, label: str, icon: str = "", look: str = "", ask: str = "", **fields: Any
) -> SafeString:
    """A button that changes something. With `ask`, the person confirms it first."""
    fields["csrfmiddlewaretoken"] = context["csrf_token"]
    return format_html(
        '<form method="post" action="{}" data-act data-ask="{}">{}'
        '<button class="btn {}">{}{}</button></form>',
        url,
        ask,
        format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items()),
        look,
        display.icon(icon) if icon else "",
        label,
    )


@register.simple_tag
def filter_menus(changelist: Any) -> list[dict[str, Any]]:
    menus = []
    for spec in changelist.filter_specs:
        choices = list(spec.choices(changelist))
        search = getattr(spec, "search_url", "")
        menus.append(
            {
                "title": spec.title,
                "choices": choices,
                "chosen": next((each["display"] for each in choices[1:] if each["selected"]), ""),
                "search": search,
                "parameter": search and spec.parameter_name,
            }
        )
    return menus


@register.simple_tag
def page_link(changelist: Any, step: int) -> str:
    number = changelist.page_num + step
    is_there = 1 <= number <= changelist.paginator.num_pages
    return changelist.get_query_string({PAGE_VAR: number}) if is_there else ""


@register.simple_tag(takes_context=True)
def fix_button(context: Any, fix: Any, first: bool = True) -> SafeString | str:
    """The button of a "why" sentence, for those who may press it."""
    if not context["can"][fix.needs]:
        return ""
    look = "" if first else "quiet"
    if fix.is_post:
        return post(context, fix.url, fix.label, look=look, **fix.fields)
    return format_html('<a class="btn {}" href="{}">{}</a>', look, fix.url, fix.label)
