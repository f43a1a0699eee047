from dataclasses import dataclass, field

from companies.base.api.wire import Json


@dataclass(frozen=True)
class Terms:
    """What a run was started under. Stored with it, so that later edits do not change it."""

    timeout_sec: int | None = None
    grace_sec: int = 15
    least_grace_sec: int = 0
    memory_limit_mb: int | None = None
    cwd: str = ""
    lane: str = ""
    is_confined: bool = False
    account: str = ""
    model: str = ""
    session_fingerprint: str = ""
    notes: Json = field(default_factory=dict)
