"""The kinds of runtime that exist and the settings each takes. Adapters register at start-up."""

from dataclasses import dataclass

from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError

from companies.base.api.bodies import Body
from companies.base.api.failures import invalid
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule


@dataclass(frozen=True)
class Runtime:
    name: str
    label: str
    config: type[Body]


RUNTIMES: dict[str, Runtime] = {}


def register(runtime: Runtime) -> None:
    RUNTIMES[runtime.name] = runtime


def check_config(adapter_type: str, config: Json) -> None:
    """Refuse an unknown runtime, or a setting of the wrong type. Absent settings pass."""
    if adapter_type not in RUNTIMES:
        raise AgainstRule(
            _("There is no runtime named %(name)s. Use one of: %(known)s.")
            % {"name": adapter_type, "known": ", ".join(sorted(RUNTIMES))},
            field="adapter_type",
        )
    try:
        RUNTIMES[adapter_type].config.parse(config, partial=True)
    except ValidationError as error:
        raise invalid(error, under="adapterConfig") from error
