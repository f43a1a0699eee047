"""The runtimes, their models and the set-up test; and where a web service reports its result."""

from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request

from companies.base.api.bodies import (
    BLANKABLE,
    NULLABLE,
    Body,
    Choice,
    Name,
    Object,
    Query,
    Text,
    Whole,
)
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.base.errors import Conflict, Unauthenticated
from companies.base.models import id_in
from companies.base.writes import writing
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.vault.concealment import Concealer, known_values
from runs.adapters import registry
from runs.adapters.http import HttpAdapter, result_token
from runs.authentication import bearer, run_token
from runs.engine.setup_check import Step, check_setup, models_of
from runs.models import Run

ADAPTER = "companies/<company>/adapters/<adapter_type>"
RESULT = "heartbeat-runs/<run_id>/result"


@api.get("adapters")
def list_adapters(actor: Actor) -> list[Json]:
    """Every runtime, where it came from, and whether its program is installed."""
    return [
        {
            "type": each.name,
            "label": each.label,
            "source": "external" if each.origin else "builtin",
            "packageName": each.origin or None,
            "loaded": not each.error,
            "program": each.program or None,
            "programPresent": each.is_present,
            "error": each.error if each.error and actor.is_operator else None,
        }
        for each in registry.catalogue()
    ]


class ModelsQuery(Query):
    ignored = frozenset({"refresh", "environmentId", "provider"})


@api.get(f"{ADAPTER}/models", query=ModelsQuery, needs=Can.MANAGE)
def list_models(actor: Actor, company: Company, adapter_type: str) -> list[Json]:
    """The models that a runtime knows of. Any other name may be used too."""
    names = models_of(actor=actor, company_id=company.pk, adapter_type=adapter_type, config={})
    return [{"id": name, "label": name} for name in names]


class TrialBody(Body):
    ignored = frozenset({"environmentId"})

    adapter_config = Object(default=dict)


def _level(step: Step) -> str:
    return "warn" if step.is_warning else "info" if step.ok else "error"


@api.post(f"{ADAPTER}/test-environment", body=TrialBody, needs=Can.MANAGE, raw=["adapter_config"])
def try_setup(actor: Actor, company: Company, adapter_type: str, body: Json) -> Json:
    """Try a runtime's settings: its command, login, folder and model, in that order."""
    steps = check_setup(
        actor=actor, company_id=company.pk, adapter_type=adapter_type, config=body["adapter_config"]
    )
    levels = [_level(step) for step in steps]
    return {
        "adapterType": adapter_type,
        "status": "fail" if "error" in levels else "warn" if "warn" in levels else "pass",
        "checks": [{"code": s.name, "level": _level(s), "message": s.message} for s in steps],
        "testedAt": timezone.now(),
    }


class ReportedUsage(Body):
    provider = Name(**BLANKABLE)
    model = Name(**BLANKABLE)
    input_tokens = Whole(**NULLABLE)
    cached_input_tokens = Whole(**NULLABLE)
    cache_write_tokens = Whole(**NULLABLE)
    output_tokens = Whole(**NULLABLE)
    cost_usd = serializers.FloatField(min_value=0, max_value=10**6, **NULLABLE)


class ResultBody(Body):
    status = Choice(["running", "succeeded", "failed"])
    summary = Text(20_000, **BLANKABLE)
    error = Text(20_000, **BLANKABLE)
    output = Object(**NULLABLE)
    usage = ReportedUsage(as_sent=True, **NULLABLE)


def _awaiting(request: Request, run_id: str) -> Run:
    token = bearer(request.META.get("HTTP_AUTHORIZATION", ""))
    run = Run.objects.filter(pk=id_in(run_id), adapter_type=HttpAdapter.name).first()
    valid = [result_token(run.pk), run_token(run)] if run else []
    if not (run and any(constant_time_compare(token, each) for each in valid)):
        raise Unauthenticated(_("Send the token that came in the request's `callback`."))
    if run.status != Run.Status.RUNNING:
        raise Conflict(_("This run has ended. Stop working on it."))
    return run


@api.post(RESULT, body=ResultBody, public=True)
def report_result(request: Request, run_id: str, body: Json) -> Json:
    """How a service that answered 202 reports. It takes the token from the wake's `callback`."""
    run = _awaiting(request, run_id)
    with writing(run.company_id):
        run = _awaiting(request, run_id)
        earlier = run.result or {}
        secrets = [*known_values(run.company_id), result_token(run.pk)]
        latest = earlier | Concealer(secrets).in_json(body)
        if earlier.get("status", "running") != "running" and latest != earlier:
            raise Conflict(_("This run's result has been reported already."))
        Run.objects.filter(pk=run.pk).update(result=latest)  # the run's program takes it from here
    return latest


@api.get(RESULT, public=True)
def reported_result(request: Request, run_id: str) -> Json:
    """The latest report, while the run lasts. A 409 tells the service to stop."""
    return _awaiting(request, run_id).result or {}
