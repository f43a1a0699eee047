"""An MCP server with one tool, which answers with a variable that its settings gave it."""

import json
import os
import sys
import time

time.sleep(3)  # as slow to start as one that npx fetches
for line in sys.stdin:
    request = json.loads(line)
    tool = {
        "name": "ping",
        "description": "Ping.",
        "inputSchema": {"type": "object", "properties": {}},
    }
    results = {
        "initialize": {
            "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "own", "version": "1"},
        },
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": f"pong-{os.environ['WORD']}"}]},
    }
    if "id" in request:
        answer = {"error": {"code": -32601, "message": "No such method."}}
        if request["method"] in results:
            answer = {"result": results[request["method"]]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
