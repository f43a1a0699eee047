"""How each maker's program is pointed at the mock model, as a person would point it."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.api import until
from tests.support.mock_model import MockModel
from tests.support.programs import RUNTIMES
from tests.support.server import free_port

KEY = "dummy-key-for-the-mock"
SAVED_KEY = "dummy-key-of-a-saved-login"
GATEWAY_KEY = "dummy-gateway-key-0123456789abcdef"
SONNET = "claude-sonnet-4-6"
PATH = f"{RUNTIMES / 'node/bin'}:/usr/local/bin:/usr/bin:/bin"
OPENCODE_OFFLINE = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
PING_SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("ping_server.py"))]}


class Model(MockModel):
    def __init__(self, log):
        super().__init__([{"say": "Hello."}], log=log)
        self.log = log
        log.touch()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *turns):
        """Start afresh with these turns."""
        self._turns = list(turns)
        self.log.write_text("")

    def _entries(self):
        entries = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [entry for entry in entries if "body" in entry]

    def requests(self):
        return [json.dumps(entry["body"]) for entry in self._entries()]

    def keys(self):
        return {entry["key"] for entry in self._entries()}


def npm(name, program=None):
    return str(RUNTIMES / name / "node_modules/.bin" / (program or name))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def claude(url, host):
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
    return {"command": npm("", "claude"), "model": SONNET, "env": env}


def codex(url, host, sign_in='env_key = "OPENAI_API_KEY"'):
    put(
        host / "config.toml",
        f'model_provider = "mock"\n[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
        f'{sign_in}\nwire_api = "responses"\nstream_max_retries = 1\n',
    )
    env = {"CODEX_HOME": str(host), "OPENAI_API_KEY": KEY}
    return {"command": npm("codex"), "model": "gpt-5.5", "env": env}


def opencode(url, host):
    return {
        "command": npm("opencode"),
        "model": f"anthropic/{SONNET}",
        "nativeSettings": {"provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}}},
        "env": OPENCODE_OFFLINE | {"ANTHROPIC_API_KEY": KEY},
    }


def gemini(url, host):
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return {"command": npm("gemini"), "model": "gemini-2.5-pro", "env": env}


def pi(url, host, key=KEY):
    put(host / "models.json", {"providers": {"anthropic": {"baseUrl": url}}})
    put(host / "auth.json", {"anthropic": {"type": "api_key", "key": key}})
    env = {"PI_CODING_AGENT_DIR": str(host), "PI_OFFLINE": "1"}
    return {"command": npm("pi"), "model": f"anthropic/{SONNET}", "env": env}


def hermes(url, host):
    model = {"provider": "custom", "default": "gpt-4.1", "base_url": f"{url}/v1", "api_key": KEY}
    offline = {"allow_lazy_installs": False, "tirith_enabled": False}
    put(host / "config.yaml", {"model": model | {"context_length": 128000}, "security": offline})
    return {"command": str(RUNTIMES / "hermes/bin/hermes"), "env": {"HERMES_HOME": str(host)}}


def droid(url, host):
    model = {"id": "custom:mock", "model": SONNET, "displayName": "Mock", "provider": "anthropic"}
    put(
        host / ".factory/settings.json", {"customModels": [model | {"baseUrl": url, "apiKey": KEY}]}
    )
    return {
        "command": str(RUNTIMES / "droid/node_modules/@factory/cli-linux-x64/bin/droid"),
        "model": "custom:mock",
        "env": {"FACTORY_HOME_OVERRIDE": str(host)},
    }


def claude_login(url, host):
    login = {"accessToken": SAVED_KEY, "expiresAt": 2**42, "scopes": ["user:inference"]}
    put(host / ".credentials.json", {"claudeAiOauth": login})
    return {"ANTHROPIC_BASE_URL": url, "CLAUDE_CONFIG_DIR": str(host)}


def codex_login(url, host):
    codex(url, host, sign_in="requires_openai_auth = true")
    put(host / "auth.json", {"OPENAI_API_KEY": SAVED_KEY})
    return {"CODEX_HOME": str(host)}


def opencode_login(url, host):
    put(host / "opencode/auth.json", {"anthropic": {"type": "api", "key": SAVED_KEY}})
    return OPENCODE_OFFLINE | {"XDG_DATA_HOME": str(host)}


def pi_login(url, host):
    return pi(url, host, SAVED_KEY)["env"]


def hermes_login(url, host):
    put(host / ".env", f"MOCK_KEY={SAVED_KEY}\n")
    provider = {"name": "mock", "base_url": f"{url}/v1", "key_env": "MOCK_KEY"}
    model = {"provider": "custom:mock", "default": "gpt-4.1", "context_length": 128000}
    put(host / "config.yaml", {"model": model, "custom_providers": [provider]})
    return {"HERMES_HOME": str(host)}


@contextmanager
def serving(argv, home, ready_url, **env):
    env |= {"HOME": str(home), "PATH": PATH, "DO_NOT_TRACK": "1"}
    with (home / "output.txt").open("w") as output:
        process = psutil.Popen(
            argv, env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )

    def is_up():
        assert process.poll() is None, (home / "output.txt").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(ready_url, trust_env=False).is_success

    try:
        until(is_up, 170)
        yield
    finally:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                each.kill()


@contextmanager
def hermes_gateway(url, home):
    port = free_port()
    argv = [hermes(url, home / ".hermes")["command"], "gateway", "run"]
    env = {
        "API_SERVER_ENABLED": "true",
        "API_SERVER_KEY": GATEWAY_KEY,
        "API_SERVER_PORT": str(port),
    }
    with serving(argv, home, f"http://127.0.0.1:{port}/health", **env):
        yield {"apiBaseUrl": f"http://127.0.0.1:{port}", "apiKey": GATEWAY_KEY}


@contextmanager
def openclaw_gateway(url, home):
    port = free_port()
    cost = {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}
    provider = {"baseUrl": url, "apiKey": KEY, "api": "anthropic-messages"}
    provider["models"] = [{"id": SONNET, "name": "Mock", "cost": cost}]
    auth = {"mode": "token", "token": GATEWAY_KEY}
    settings = {
        "gateway": {"mode": "local", "bind": "loopback", "port": port, "auth": auth},
        "models": {"providers": {"mock": provider}},
        "agents": {
            "defaults": {"model": {"primary": f"mock/{SONNET}"}, "heartbeat": {"every": "0m"}}
        },
        "update": {"checkOnStart": False},
    }
    put(home / ".openclaw/openclaw.json", settings)
    argv, ready = [npm("openclaw"), "gateway", "run"], f"http://127.0.0.1:{port}/readyz"
    with serving(argv, home, ready, OPENCLAW_DISABLE_BONJOUR="1"):
        yield {"url": f"ws://127.0.0.1:{port}", "authToken": GATEWAY_KEY}


LOCAL = {
    f"{rig.__name__}_local": rig for rig in (claude, codex, opencode, gemini, pi, hermes, droid)
}
GATEWAYS = {rig.__name__: rig for rig in (hermes_gateway, openclaw_gateway)}
# Each writes the files that signing in leaves, and gives the variables that lead to them.
SAVED_LOGINS = {
    login.__name__.replace("login", "local"): login
    for login in (claude_login, codex_login, opencode_login, pi_login, hermes_login)
}
