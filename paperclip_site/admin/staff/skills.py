from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from agents.staff.models import Skill
from agents.staff.selectors import skill_holders
from agents.staff.services.skills import skill_create, skill_delete, skill_update
from companies.base.admin import ServiceAdmin
from companies.base.admin.display import admin_url, ago
from companies.org.actor import Actor, Can


@admin.register(Skill)
class SkillAdmin(ServiceAdmin):
    add_needs = change_needs = delete_needs = Can.MANAGE
    add_label = _("New skill")
    empty_message = _(
        "A skill is know-how that you write once and give to any agent, such as your house style."
    )
    list_display = ["name", "use", "updated"]
    list_leaves_out = ["markdown", "files"]
    search_fields = ["name", "description"]
    ordering = ["name"]
    readonly_fields = ["holders", "other_files"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name", "description", "markdown", *(self.readonly_fields if obj else [])]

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
