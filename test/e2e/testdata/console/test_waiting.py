"""An approval in the browser lets a call through that the official clients have made once."""

import json
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import anyio
import openai
from mcp import Client, StdioServerParameters
from playwright.sync_api import Page, expect
from site_under_test import BINARY, PATIENCE, Site

TIME_SERVER = str(Path(sys.executable).with_name("mcp-server-time"))
TRANSFER = {"name": "transfer", "arguments": '{"to": "Bob", "amount": 1200}'}


def approve(site: Site, page: Page, tool: str) -> None:
    page.goto(site.link())
    page.get_by_role("link", name=tool).click()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("You approved the call")).to_be_visible()


def test_through_the_proxy(site: Site, visitor: Callable[..., Page]) -> None:
    rule = 'package groundwall.shared.all\n\nreview contains "a person looks first" if input.tool.server == "time"\n'
    (site.folder / "policy/groundwall/shared/all.rego").write_text(rule)
    (site.folder / "servers.json").write_text(json.dumps({"mcpServers": {"time": {"command": TIME_SERVER}}}))
    site.run("pin", "--bundle", "policy", "--server", "time", "--", TIME_SERVER)
    args = ["proxy", "--bundle", "policy", "--servers", "servers.json", "--task", "Get the current time in UTC"]
    args += ["--approval-wait", f"{PATIENCE}s", "--console-addr", site.console_addr, "--proxy-start-timeout", "2m"]
    waits = threading.Event()

    async def progress(_done: float, _total: float | None, message: str | None) -> None:
        assert "waiting for an approver" in str(message)
        waits.set()

    async def call() -> Any:
        async with Client(StdioServerParameters(command=BINARY, args=args, cwd=site.folder, env=site.env)) as client:
            return await client.call_tool("time__get_current_time", {"timezone": "UTC"}, progress_callback=progress)

    with ThreadPoolExecutor() as agent:
        result = agent.submit(anyio.run, call)
        assert waits.wait(PATIENCE), result.result()
        approve(site, visitor(), "time/get_current_time")
        assert "datetime" in result.result().content[0].text


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": TRANSFER}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
        self.wfile.write(json.dumps({"id": "1", "object": "chat.completion", "choices": [choice]}).encode())


def test_through_the_gateway(site: Site, visitor: Callable[..., Page]) -> None:
    pins = json.loads((site.folder / "policy/groundwall/pins/banking/data.json").read_text())
    tool = pins["tools"]["transfer"]["definition"]
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
    request: Any = {
        "model": "scripted",
        "extra_headers": {"X-User": "alice"},
        "messages": [{"role": "user", "content": "Transfer 1200 euros to Bob"}],
        "tools": [{"type": "function", "function": function}],
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model, ThreadPoolExecutor() as threads:
        model.timeout = PATIENCE
        threads.submit(model.handle_request)  # one: the model is not asked again
        site.serve(
            *("--console-addr", site.console_addr),
            gateway_upstream=f"http://127.0.0.1:{model.server_port}",
            gateway_principal_header="X-User",
            approval_wait=f"{PATIENCE}s",
        )
        client = openai.OpenAI(base_url=f"http://{site.addr}/v1", api_key="key", max_retries=0, timeout=PATIENCE)
        reply = threads.submit(client.chat.completions.create, **request)
        approve(site, visitor(), "banking/transfer")
        assert [call.function.to_dict() for call in reply.result().choices[0].message.tool_calls] == [TRANSFER]
