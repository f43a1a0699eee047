"""Stands in for the Claude CLI where a test needs it to misbehave in a chosen way."""

import sys
import textwrap

from tests.support.office import PRELUDE

HELPERS = """
def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None

def emit(**event):
    print(json.dumps(event), flush=True)

def call(context=100):
    usage = {"input_tokens": 10, "cache_read_input_tokens": context, "output_tokens": 5}
    message = {"id": os.urandom(8).hex(), "model": "claude-sonnet-4-6", "content": []}
    emit(type="assistant", message=message | {"usage": usage})

def result(text="Done.", status=None, is_error=False):
    emit(type="result", subtype="success", result=text, session_id=session,
         is_error=is_error or bool(status), api_error_status=status)

resumed, model, prompt = option("--resume"), option("--model"), sys.stdin.read()
session = resumed or os.urandom(8).hex()
emit(type="system", subtype="init", session_id=session, model="claude-sonnet-4-6")
"""


def claude_stub(folder, source, **config):
    """Arguments for `Office.hire`. Stubs written to one folder share a provider account."""
    path = folder / f"claude-{len(list(folder.glob('claude-*')))}"
    path.write_text(f"#!{sys.executable}\n{PRELUDE}{HELPERS}{textwrap.dedent(source)}")
    path.chmod(0o755)
    env = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:1/{folder.name}"}
    return {"config": {"command": str(path), "env": env, **config}, "adapterType": "claude_local"}
