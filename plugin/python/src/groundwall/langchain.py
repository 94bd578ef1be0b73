"""LangChain middleware that puts every tool of an agent behind the wall."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime
from langgraph.types import Command

from . import _conversation
from ._client import Gate, Task, _current, _describe, current_task
from ._conversation import Answered, Message, Read, Said
from ._verdict import GateError, Refused, Verdict

__all__ = ["GroundwallMiddleware"]

_Outcome = ToolMessage | Command[Any]

_ENDING_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CUT_ENDINGS = ("length", "max_tokens", "incomplete")


class _State(AgentState[Any]):
    groundwall_task: NotRequired[Annotated[dict[str, str] | None, PrivateStateAttr]]


class GroundwallMiddleware(AgentMiddleware[_State, Any]):
    """Judges each tool call as `server/tool_name`, and reports its result.

    It opens a task from the human messages, each with the reply that it
    answers, and with a checkpointer extends it on the thread's later runs.
    Inside a `Gate.task` block it uses that task instead, so an agent that runs
    as another's tool cannot open its own.

    `principal` and `attributes` are values, or functions of the run's context.
    List this middleware last, so that it sees each call as it will run.
    """

    state_schema = _State

    def __init__(
        self,
        gate: Gate,
        server: str,
        *,
        principal: str | Callable[[Any], str],
        attributes: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] | None = None,
    ) -> None:
        super().__init__()
        self._gate, self._server, self._principal, self._attributes = gate, server, principal, attributes

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        if _current.get(None) is not None:
            return {"groundwall_task": None}
        principal = self._principal(runtime.context) if callable(self._principal) else self._principal
        messages, saved = state["messages"], state.get("groundwall_task")
        if saved and saved["principal"] == principal:
            try:
                _conversation.extend(Task(self._gate, saved["id"], saved["token"]), _told(_from_last_answer(messages)))
                return {}
            except GateError as error:
                if error.status != 404:  # the task is over, and the thread goes on in a new one
                    raise
        attributes = self._attributes(runtime.context) if callable(self._attributes) else self._attributes
        task = _conversation.open_task(self._gate, _told(messages), principal=principal, attributes=attributes)
        if task is None:
            return {"groundwall_task": None}
        return {"groundwall_task": {"id": task.id, "token": task.token, "principal": principal}}

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Outcome]) -> _Outcome:
        try:
            task, admitted = self._admit(request)
            try:
                with task.active():
                    outcome = handler(request)
            except Exception as error:
                task._release(admitted, _describe(error), failed=True)
                raise
            return _release(task, admitted, outcome)
        except Refused as refusal:
            return _refusal(request, refusal)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Outcome]]
    ) -> _Outcome:
        try:
            task, admitted = await asyncio.to_thread(self._admit, request)
            try:
                with task.active():
                    outcome = await handler(request)
            except Exception as error:
                await asyncio.to_thread(task._release, admitted, _describe(error), failed=True)
                raise
            return await asyncio.to_thread(_release, task, admitted, outcome)
        except Refused as refusal:
            return _refusal(request, refusal)

    def _admit(self, request: ToolCallRequest) -> tuple[Task, Verdict]:
        saved = request.state.get("groundwall_task")
        task = Task(self._gate, saved["id"], saved["token"]) if saved else current_task()
        call = request.tool_call
        if _was_cut(call["id"], request.state["messages"]):
            raise Refused(Verdict.denial("BAD_CALL", "read", "the model's token limit cut this call short"))
        return task, task._admitted({"tool": f"{self._server}/{call['name']}", "arguments": call["args"]})


def _is_users(message: AnyMessage) -> bool:
    # LangChain writes its summaries, which hold what tools returned, as human messages.
    return isinstance(message, HumanMessage) and bool(message.text) and "lc_source" not in message.additional_kwargs


def _was_cut(call_id: str | None, messages: Sequence[AnyMessage]) -> bool:
    """Tell whether a reply ran out of tokens in this call. LangChain completes such JSON when it streams."""
    for message in reversed(messages):
        if isinstance(message, AIMessage) and message.tool_calls:
            endings = {str(message.response_metadata.get(key)).lower() for key in _ENDING_KEYS}
            return message.tool_calls[-1]["id"] == call_id and not endings.isdisjoint(_CUT_ENDINGS)
    return False


def _from_last_answer(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """Return the messages that the thread's task has not been told."""
    for i, message in reversed(list(enumerate(messages))):
        if message.type in ("ai", "tool"):
            return messages[i if message.type == "ai" else i + 1 :]
    return messages


def _told(messages: Sequence[AnyMessage]) -> list[Message]:
    told: list[Message] = []
    for message in messages:
        if _is_users(message):
            told.append(Said(message.text))
        elif isinstance(message, AIMessage):
            told.append(Answered("" if message.tool_calls else message.text))
        elif isinstance(message, ToolMessage | HumanMessage):
            told.append(Read(message.name or "history", message.content))
    return told


def _release(task: Task, admitted: Verdict, outcome: _Outcome) -> _Outcome:
    if isinstance(outcome, ToolMessage):
        task._release(admitted, outcome.content, failed=outcome.status == "error")
    else:
        task._release(admitted, outcome.update)
    return outcome


def _refusal(request: ToolCallRequest, refusal: Refused) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(
        str(refusal), tool_call_id=call["id"], name=call["name"], status="error", artifact=refusal.verdict.model_dump()
    )
