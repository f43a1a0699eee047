from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from companies.base.api.bodies import NULLABLE, Items, Text
from runs.adapters.base import Adapter, Command, RunRequest
from runs.adapters.config import ProgramConfig
from runs.adapters.reports import ReportReader


class ProcessConfig(ProgramConfig):
    args = Items(Text(allow_blank=True), label=_("Arguments"), **NULLABLE)


class ProcessAdapter(Adapter):
    """Any program. It gets the prompt on standard input, and exit code 0 means success."""

    name = "process"
    label = gettext_noop("Any command")
    config = ProcessConfig
    reader = ReportReader
    has_model = False

    def command(self, request: RunRequest) -> Command:
        config = request.config
        env = {"PAPERCLIP_SESSION_ID": request.session_id} if request.session_id else {}
        if request.skills:
            env["PAPERCLIP_SKILLS_DIR"] = str(request.skills_folder)
        return Command(
            [config.get("command", ""), *config.get("args", []), *config.get("extra_args", [])],
            stdin=request.prompt,
            env=env,
        )
