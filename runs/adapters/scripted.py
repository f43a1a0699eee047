from django.utils.translation import gettext_noop

from runs.adapters.base import Adapter, Command, RunRequest
from runs.adapters.reports import ReportReader, kit_program


class ScriptedAdapter(Adapter):
    """The demo's agents: a real process that works through the API, with no model."""

    name = "scripted"
    label = gettext_noop("Scripted demo (no model)")
    reader = ReportReader
    has_model = False

    def command(self, request: RunRequest) -> Command:
        return Command(kit_program("scripted"), env={"PAPERCLIP_SESSION_ID": request.session_id})
