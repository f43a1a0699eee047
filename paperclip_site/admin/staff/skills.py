from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from agents.packages.selectors import unfetched_skills
from agents.staff.models import Skill
from agents.staff.selectors import skill_holders
from agents.staff.services.skills import skill_create, skill_delete, skill_update
from companies.base.admin import ServiceAdmin
from companies.base.admin.display import admin_url, ago, pill
from companies.org.actor import Actor, Can


def _unfetched(company_id: Any) -> set[UUID]:
    return {each.skill.pk for each in unfetched_skills(company_id)}


@admin.register(Skill)
class SkillAdmin(ServiceAdmin):
    add_needs = change_needs = delete_needs = Can.MANAGE
    add_label = _("New skill")
    empty_message = _(
        "A skill is know-how that you write once and give to any agent, such as your house style."
    )
    list_display = ["name", "use", "state", "updated"]
    list_leaves_out = ["markdown", "files"]
    search_fields = ["name", "description"]
    ordering = ["name"]
    readonly_fields = ["holders", "other_files"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "description", "markdown", *(self.readonly_fields if obj else [])]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if rows := {"description": 2, "markdown": 12}.get(db_field.name):
            options["widget"] = forms.Textarea({"rows": rows})
        return super().formfield_for_dbfield(db_field, request, **options)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        waiting = _unfetched(self.company_id_of(request))
        for skill in changelist.result_list:
            skill.is_unfetched = skill.pk in waiting
        return changelist

    def render_change_form(self, request: Any, context: Any, *args: Any, **options: Any) -> Any:
        if (skill := context["original"]) and skill.pk in _unfetched(skill.company_id):
            told = _("This is only a pointer so far. Fetch it under “Import and export”.")
            messages.warning(request, told)
        return super().render_change_form(request, context, *args, **options)

    @admin.display(description=_("status"), empty_value="")
    def state(self, skill: Any) -> str:
        return pill(_("Not yet fetched"), "amber") if skill.is_unfetched else pill(_("Ready"))

    @admin.display(description=_("when to use it"), empty_value="")
    def use(self, skill: Skill) -> str:
        return Truncator(skill.description).chars(120)

    @admin.display(description=_("updated"))
    def updated(self, skill: Skill) -> str:
        return ago(skill.updated_at)

    @admin.display(description=_("agents who have it"))
    def holders(self, skill: Skill) -> Any:
        links = ((admin_url(agent), agent) for agent in skill_holders(skill))
        found = format_html_join(", ", '<a class="link" href="{}">{}</a>', links)
        return found or _("None yet. Give it to an agent in that agent’s settings.")

    @admin.display(description=_("other files"))
    def other_files(self, skill: Skill) -> Any:
        listed = format_html_join(", ", "<code>{}</code>", ([path] for path in sorted(skill.files)))
        return listed or _("None")

    def create(self, actor: Actor, company_id: Any, values: dict[str, Any]) -> Skill:
        return skill_create(actor=actor, company_id=company_id, **values)

    def update(self, actor: Actor, row: Skill, changes: dict[str, Any]) -> Skill:
        return skill_update(actor=actor, skill=row, **changes)

    def remove(self, actor: Actor, row: Skill) -> None:
        skill_delete(actor=actor, skill=row)
