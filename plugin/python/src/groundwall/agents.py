"""Guardrails that put the tools of an OpenAI Agents SDK agent behind the wall."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    FunctionTool,
    Runner,
    RunResult,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    TResponseInputItem,
)
from agents.mcp import MCPServer
from agents.tool_context import ToolContext

from . import _conversation
from ._client import Gate, current_task
from ._conversation import Answered, Message, Read, Said
from ._verdict import GateError, Refused, Verdict

__all__ = ["guardrails", "protect", "run"]

A = TypeVar("A", bound=Agent[Any])

_NAME = "groundwall"


def guardrails(server: str) -> tuple[ToolInputGuardrail[Any], ToolOutputGuardrail[Any]]:
    """Return the pair that judges a tool's calls as `server/tool_name`, in the current task."""
    running: WeakKeyDictionary[ToolContext[Any], Verdict] = WeakKeyDictionary()

    def admit(context: ToolContext[Any]) -> None:
        # The arguments go as the model wrote them, so that the gate reads the same text as the tool.
        call = {"type": "function_call", "name": f"{server}/{context.tool_name}", "arguments": context.tool_arguments}
        running[context] = current_task()._admitted(call)

    def release(context: ToolContext[Any], output: Any) -> None:
        if (admitted := running.pop(context, None)) is not None:
            current_task()._release(admitted, output)
        else:  # the SDK resumed a nested run, and did not ask again
            current_task().observe(context.tool_name, output)

    async def judge(step: Any, *args: Any) -> ToolGuardrailFunctionOutput:
        try:
            await asyncio.to_thread(step, *args)
        except Refused as refusal:
            return ToolGuardrailFunctionOutput.reject_content(str(refusal), refusal.verdict)
        return ToolGuardrailFunctionOutput.allow()

    async def before(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        return await judge(admit, data.context)

    async def after(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        return await judge(release, data.context, data.output)

    return ToolInputGuardrail(before, _NAME), ToolOutputGuardrail(after, _NAME)


def protect(agent: A, server: str, *, unguarded: Collection[str] = ()) -> A:
    """Add the guardrails to every tool of an agent, and of the agents that it hands off to.

    An MCP server's tools are judged under that server's `name`. The SDK runs no
    guardrail on hosted, shell, patch or computer tools, so each of those is an
    error unless `unguarded` names it.
    """
    reached: list[Agent[Any]] = [agent]
    for current in reached:
        for tool in current.tools:
            if isinstance(tool, FunctionTool):
                _attach(tool, server)
            elif tool.name not in unguarded:
                raise TypeError(f"no guardrail can cover the tool {tool.name!r}; name it in unguarded to accept that")
        for mcp_server in current.mcp_servers:
            _attach(mcp_server, mcp_server.name)
        reached += [target for target in map(_target, current.handoffs) if all(target is not a for a in reached)]
    return agent


async def run(
    gate: Gate,
    agent: Agent[Any],
    request: str | list[TResponseInputItem],
    *,
    principal: str,
    attributes: Mapping[str, Any] | None = None,
    **options: Any,
) -> RunResult:
    """Run a protected agent on the user's request, in a task of its own. `options` go to `Runner.run`.

    The task holds the whole conversation: what a `session` has, and then
    `request`, which may be a list of items. Items with the role `user` must
    hold only the user's words.
    """
    earlier = await options["session"].get_items() if options.get("session") is not None else []
    items = [*earlier, *([{"role": "user", "content": request}] if isinstance(request, str) else request)]
    told = [message for message in map(_told, items) if message]
    task = await asyncio.to_thread(_conversation.open_task, gate, told, principal=principal, attributes=attributes)
    if task is None:
        raise GateError("the request has no words of the user's", 400)
    try:
        with task.active():
            return await Runner.run(agent, request, **options)
    finally:
        with suppress(GateError):
            await asyncio.to_thread(task.end)


def _told(item: Mapping[str, Any]) -> Message | None:
    role, content, kind = item.get("role"), item.get("content") or "", item.get("type", "")
    if role in ("user", "assistant"):
        text = content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
        if role == "assistant":
            return Answered(text)
        return Said(text) if text else None
    return Read(kind, item["output"]) if "output" in item else None


def _attach(owner: FunctionTool | MCPServer, server: str) -> None:
    """Put our guardrails closest to the tool, in place of any earlier pair."""
    before, after = guardrails(server)
    owner.tool_input_guardrails = [*(g for g in owner.tool_input_guardrails or () if g.name != _NAME), before]
    owner.tool_output_guardrails = [after, *(g for g in owner.tool_output_guardrails or () if g.name != _NAME)]


def _target(handoff: Any) -> Agent[Any]:
    reference = getattr(handoff, "_agent_ref", None)
    target = reference() if reference else handoff
    if not isinstance(target, Agent):
        raise TypeError(
            f"cannot find the agent behind the handoff {handoff.tool_name!r}; use guardrails() on its tools"
        )
    return target
