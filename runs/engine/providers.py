"""Which agents share an account with a model provider, and whether it has told them to wait."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.staff.models import Agent
from companies.base.api.wire import dumps
from companies.base.prepared import prepared
from runs.adapters.registry import ADAPTERS
from runs.models import ProviderLimit


@dataclass(frozen=True)
class ModelChoice:
    account: str
    model: str
    wait_until: datetime | None = None


def account_of(agent: Agent) -> str:
    """The same for agents with one runtime and one login. A plain program is its own account."""
    adapter, config = ADAPTERS.get(agent.adapter_type), agent.effective_config
    env = config.get("env") or {}
    login: list[object] = [agent.pk]
    if adapter and adapter.host_variables:
        login = [env.get(name) for name in adapter.host_variables]
    identity = dumps([agent.adapter_type, login])
    return salted_hmac("account", identity, algorithm="sha256").hexdigest()


def choose_model(agent: Agent) -> ModelChoice:
    account, config = account_of(agent), agent.effective_config
    limits = prepared(ProviderLimit).filter(account=account, until__gt=timezone.now())
    waits = dict(limits.values_list("model", "until"))
    model, fallback = config.get("model") or "", config.get("fallbackModel")
    if not waits:
        return ModelChoice(account, model)
    if fallback and fallback not in waits:
        return ModelChoice(account, fallback)
    return ModelChoice(account, model, min(waits.values()))
