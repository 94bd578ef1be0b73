"""Drive the official Python MCP client through a list of steps.

Reads one JSON object (mcpTarget and its steps, see mcp_helpers_test.go) on
standard input, and prints what each step gave.
"""

import json
import os
import sys
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

Json = dict[str, Any]


async def sample(_context: Any, _params: Any) -> types.CreateMessageResult:
    content = types.TextContent(type="text", text="sampled by the client")
    return types.CreateMessageResult(role="assistant", content=content, model="scripted")


async def approve(_context: Any, _params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"approve": True})


async def take(client: Client, step: Json) -> Json:
    if not step["Tool"]:
        return {"Text": " ".join(tool.name for tool in (await client.list_tools()).tools)}

    outcome: Json = {"Progress": 0}
    with anyio.CancelScope() as scope:

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            outcome["Progress"] += 1
            if step["Cancel"]:
                scope.cancel()

        result = await client.call_tool(step["Tool"], step["Arguments"], progress_callback=progress, meta=step["Meta"])
        outcome["Text"] = "".join(part.text for part in result.content if isinstance(part, types.TextContent))
        outcome["IsError"] = result.is_error
    outcome["Cancelled"] = scope.cancelled_caught
    return outcome


async def main() -> None:
    script = json.load(sys.stdin)
    async with httpx2.AsyncClient(headers=script["Header"], timeout=120, trust_env=False) as http:
        server: Any
        if script["URL"]:
            server = streamable_http_client(script["URL"], http_client=http, max_sse_event_size=16 << 20)
        else:
            command, *args = script["Command"]
            server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
        async with Client(
            server,
            mode="legacy" if script["Legacy"] else "auto",
            sampling_callback=sample,
            elicitation_callback=approve if script["Approve"] else None,
            read_timeout_seconds=120,
        ) as client:
            print(json.dumps([await take(client, step) for step in script["Steps"]]))


anyio.run(main)
