"""What each imported agent will run on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from agents.packages.files.tree import BadFile
from agents.packages.format.package import EXTENSION, Item
from agents.packages.format.settings import presets
from agents.packages.importing.options import Options
from agents.staff.models import Agent, RuntimeProfile
from agents.staff.runtimes import RUNTIMES, check_config
from companies.base.api.wire import Json
from companies.base.errors import AgainstRule, DomainError

PROCESS = "process"


@dataclass(frozen=True)
class Runtime:
    type: str = PROCESS
    config: Json = field(default_factory=dict)
    profile: RuntimeProfile | None = None

    @classmethod
    def of(cls, agent: Agent) -> "Runtime":
        return cls(agent.adapter_type, agent.adapter_config, agent.profile)

    def columns(self, config: Json) -> Json:
        profile_id = self.profile and self.profile.pk
        return {"profile_id": profile_id, "adapter_type": self.type, "adapter_config": config}

    @property
    def is_own(self) -> bool:
        """Whether it has anything that only the operator may set."""
        return bool(self.config) or (self.profile is None and self.type != PROCESS)

    @property
    def is_unset(self) -> bool:
        return self.profile is None and self.type == PROCESS and "command" not in self.config

    def __str__(self) -> str:
        if self.is_unset:
            return ""
        label = self.profile.name if self.profile else RUNTIMES[self.type].label
        return ", ".join(str(each) for each in (label, self.config.get("model")) if each)


def _profiles() -> dict[str, RuntimeProfile]:
    return {key: each for each in RuntimeProfile.objects.all() for key in (each.name, str(each.pk))}


def runtime_named(name: str) -> Runtime:
    """A profile by its id or name, or else a kind of runtime."""
    profiles = _profiles()
    if profile := profiles.get(name):
        return Runtime(profile.adapter_type, profile=profile)
    if name in RUNTIMES:
        return Runtime(name)
    known = sorted({profile.name for profile in profiles.values()} | RUNTIMES.keys())
    raise AgainstRule(
        _("There is no runtime or profile named %(name)s. Use one of: %(known)s.")
        % {"name": name, "known": ", ".join(known)},
        field="runtime",
    )


def runtimes_of(
    agents: list[Item], options: Options, warn: Callable[[str], None], *, is_trusted: bool
) -> dict[str, Runtime]:
    profiles = _profiles()
    for_all = runtime_named(options.runtime) if options.runtime else None
    found = {}
    for agent in agents:
        override = options.adapters.get(agent.slug, {})
        if for_all and for_all.profile and not override:
            runtime = for_all
        else:
            wanted = override or ({"adapter_type": for_all.type} if for_all else {})
            runtime = _chosen(agent, wanted, profiles, warn)
        env = presets(agent.values["inputs"])
        if env and (is_trusted or runtime.profile is None):
            runtime = Runtime(runtime.type, {"env": env} | runtime.config, runtime.profile)
        try:
            check_config(runtime.type, runtime.config)
        except DomainError as error:
            raise BadFile(f"{EXTENSION} ({agent.slug})", str(error)) from error
        found[agent.slug] = runtime
    return found


def _chosen(
    agent: Item, override: Json, profiles: dict[str, RuntimeProfile], warn: Callable[[str], None]
) -> Runtime:
    own = agent.values["adapter"] or {"type": "", "config": {}, "profile": ""}
    own_type = own["type"] or PROCESS
    wanted = override.get("adapter_type") or own_type
    config = override.get("adapter_config", own["config"] if wanted == own_type else {})
    if own["profile"] and wanted == own_type:
        profile = profiles.get(own["profile"])
        if profile and profile.adapter_type == wanted:
            return Runtime(wanted, config, profile)
        warn(_("There is no runtime profile named %(name)s here.") % {"name": own["profile"]})
    if wanted not in RUNTIMES and not override:
        warn(_("There is no runtime named %(name)s here.") % {"name": wanted})
        return Runtime()
    return Runtime(wanted, config)
