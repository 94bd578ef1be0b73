"""Drive the official Python MCP client through a list of steps.

Reads one JSON object (mcpTarget and its steps, see mcp_helpers_test.go) on
standard input, and prints what each step gave.
"""

import json
import os
import sys
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

Json = dict[str, Any]


async def sample(_context: Any, _params: Any) -> types.CreateMessageResult:
    content = types.TextContent(type="text", text="sampled by the client")
    return types.CreateMessageResult(role="assistant", content=content, model="scripted")


async def approve(_context: Any, _params: Any) -> types.ElicitResult:
    return types.ElicitResult(action="accept", content={"approve": True})


class User:
    """Agrees on every sign-in page, and keeps what the SDK stores."""

    redirect = "http://127.0.0.1:1/callback"
    tokens: Any = None
    registration: Any = None
    answer: dict[str, str]

    async def visit(self, page: str) -> None:
        async with httpx2.AsyncClient(trust_env=False) as browser:
            while not page.startswith(self.redirect):
                page = (await browser.get(page)).headers["location"]
        self.answer = dict(parse_qsl(urlsplit(page).query))

    async def come_back(self) -> AuthorizationCodeResult:
        return AuthorizationCodeResult(**self.answer)

    async def get_tokens(self) -> Any:
        return self.tokens

    async def set_tokens(self, tokens: Any) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> Any:
        return self.registration

    async def set_client_info(self, client_info: Any) -> None:
        self.registration = client_info


def sign_in(url: str) -> OAuthClientProvider:
    user = User()
    metadata = OAuthClientMetadata.model_validate(
        {"redirect_uris": [user.redirect], "token_endpoint_auth_method": "none"}
    )
    return OAuthClientProvider(url, metadata, user, user.visit, user.come_back)


async def take(client: Client, step: Json) -> Json:
    if step["Before"]:
        httpx2.get(step["Before"], trust_env=False).raise_for_status()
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
    auth = sign_in(script["URL"]) if script["SignIn"] else None
    async with httpx2.AsyncClient(headers=script["Header"], auth=auth, timeout=120, trust_env=False) as http:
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
