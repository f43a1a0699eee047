"""A web service that is sent each wake, by `paperclip_kit.webhook`."""

from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from companies.base.api.bodies import BLANKABLE, NULLABLE, Choice, Flag, Whole
from companies.vault.bindings import Binding
from runs.adapters.base import Adapter, Command, RunRequest
from runs.adapters.commands import as_json
from runs.adapters.config import Address
from runs.adapters.gateways import RemoteConfig, address, api_url
from runs.adapters.reports import ReportReader, kit_program


def result_token(run_id: object) -> str:
    """Lets a service report this run's result while it lasts, and do nothing else."""
    return salted_hmac("run result", str(run_id), algorithm="sha256").hexdigest()


class HttpConfig(RemoteConfig):
    url = Address(label=_("Address"), **BLANKABLE)
    method = Choice(["POST", "PUT", "PATCH"], label=_("Method"), **NULLABLE)
    signing_secret = Binding(label=_("Secret to sign requests with"), **NULLABLE)
    send_run_token = Flag(label=_("Let it use the API as this agent"), **NULLABLE)
    wait_for_result = Flag(label=_("After a 202, wait for its report"), **NULLABLE)
    timeout_ms = Whole(label=_("Time to answer (milliseconds)"), **NULLABLE)


class HttpAdapter(Adapter):
    name = "http"
    label = gettext_noop("Web service")
    config = HttpConfig
    reader = ReportReader

    def command(self, request: RunRequest) -> Command:
        config, env = request.config, request.env
        sends_token = bool(config.get("send_run_token"))
        job = config | {"url": address(config, "url", carries_token=sends_token)}
        if not request.is_trial:
            run_id = env["PAPERCLIP_RUN_ID"]
            path, token = f"/api/heartbeat-runs/{run_id}/result", result_token(run_id)
            body = {
                "agentId": env["PAPERCLIP_AGENT_ID"],
                "companyId": env["PAPERCLIP_COMPANY_ID"],
                "runId": run_id,
                "context": request.context,
                "prompt": request.prompt,
                "instructions": request.instructions,
                "callback": {"url": api_url(config) + path, "token": token},
            }
            if sends_token:
                body |= {"apiUrl": api_url(config), "apiKey": env["PAPERCLIP_API_KEY"]}
            job |= {
                "body": config.get("payload_template", {}) | body,
                "result_url": settings.API_URL + path,
                "result_token": token,
            }
        return Command(kit_program("webhook"), stdin=as_json(job))
