"""The HTTP client."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from . import _json
from ._verdict import GateError, Refused, Verdict

T = TypeVar("T")

_current: ContextVar["Task"] = ContextVar("groundwall_task")


class Gate:
    """A running gate, as the trusted application reaches it. Threads may share one.

    `caller` opens tasks and `executor` reports results. Each is a bearer token,
    or a function that returns a fresh one.
    """

    def __init__(
        self,
        url: str,
        *,
        caller: str | Callable[[], str],
        executor: str | Callable[[], str],
        timeout: float = 60.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._credentials = {"caller": caller, "executor": executor}
        base = httpx.URL(url.rstrip("/") + "/v1/groundwall/")
        self._http = httpx.Client(
            base_url=base,
            headers={"Content-Type": "application/json"},
            timeout=timeout,
            verify=tls or True,
            trust_env=base.scheme == "https",  # an ambient proxy must not see tokens in the clear
        )

    @classmethod
    def from_state(cls, url: str, state: str | os.PathLike[str]) -> Self:
        """Reach a gate with the tokens in its state folder."""
        folder = Path(state).expanduser()
        caller, executor = ((folder / f"{role}.token").read_text().strip() for role in ("caller", "executor"))
        return cls(url, caller=caller, executor=executor)

    def open_task(
        self,
        request: str,
        *,
        principal: str,
        attributes: Mapping[str, Any] | None = None,
        allowed_tools: Sequence[str] | None = None,
        assistant: str | None = None,
        now: datetime | None = None,
    ) -> "Task":
        """Open a task with the user's own words, which must hold no text that a model or a tool wrote.

        `assistant` is the message that they answer. `now` is the user's time in
        their zone, by default this machine's.
        """
        now = now or datetime.now()
        now = now if now.tzinfo else now.astimezone()
        body = _given(request=request, principal=principal, attributes=attributes, allowed_tools=allowed_tools)
        opened = self._tell("tasks", body, _given(assistant=_readable(assistant), now=now.isoformat()))
        try:
            return Task(self, opened["id"], opened["token"], opened["salt"])
        except (KeyError, TypeError):
            raise GateError("the gate's answer is not a task") from None

    @contextmanager
    def task(
        self,
        request: str,
        *,
        principal: str,
        attributes: Mapping[str, Any] | None = None,
        allowed_tools: Sequence[str] | None = None,
        assistant: str | None = None,
        now: datetime | None = None,
    ) -> Iterator["Task"]:
        """Open a task, make it the current one, and end it with the block."""
        task = self.open_task(
            request,
            principal=principal,
            attributes=attributes,
            allowed_tools=allowed_tools,
            assistant=assistant,
            now=now,
        )
        try:
            with task.active():
                yield task
        finally:
            with suppress(GateError):  # it expires by itself, and the block's own outcome matters more
                task.end()

    def keys(self) -> dict[str, Any]:
        """Return the gate's public keys, as a JWKS."""
        return dict(self._send("GET", "keys"))

    def close(self) -> None:
        """Close the connections."""
        self._http.close()

    def _tell(self, route: str, body: dict[str, Any], context: dict[str, Any]) -> Any:
        """Send the user's words with their context, which an older gate does without."""
        try:
            return self._send("POST", route, body | context, role="caller")
        except GateError as error:
            if error.status != 400 or "unknown key" not in str(error):
                raise
        return self._send("POST", route, body, role="caller")

    def _send(
        self, method: str, route: str, body: Any = None, *, role: str = "", token: str = "", reports: bool = False
    ) -> Any:
        headers = {"Groundwall-Task": token} if token else {}
        if reports:
            headers["Groundwall-Reports"] = "true"
        if role:
            credential = self._credentials[role]
            headers["Authorization"] = "Bearer " + (credential() if callable(credential) else credential)
        content = None if body is None else _json.encode(body)
        try:
            reply = self._http.request(method, route, content=content, headers=headers)
            if not reply.is_success:
                raise GateError(f"the gate answered {reply.status_code}: {reply.text[:500].strip()}", reply.status_code)
            return reply.json() if reply.content else None
        except (httpx.HTTPError, ValueError) as error:
            raise GateError(f"no usable answer from the gate: {error}") from error

    def _ask(self, route: str, body: Any, *, role: str = "", token: str = "", reports: bool = False) -> Verdict:
        """Return a verdict whatever happens, so that every failure denies."""
        try:
            answer = self._send("POST", route, body, role=role, token=token, reports=reports)
        except GateError as error:
            return Verdict.denial("UNAVAILABLE", "client", str(error))
        except (TypeError, ValueError, RecursionError) as error:
            return Verdict.denial("BAD_CALL", "read", f"the call is not JSON: {error}")
        try:
            return Verdict.model_validate(answer)
        except ValueError:
            return Verdict.denial("UNAVAILABLE", "client", "the gate's answer is not a verdict")


@dataclass(frozen=True)
class Task:
    """An open task. A call is a dict in any dialect that the gate reads, or an SDK's own object for one."""

    gate: Gate = field(repr=False)
    id: str
    token: str = field(repr=False)
    salt: str | None = field(default=None, repr=False)

    def add_turn(
        self,
        request: str | None = None,
        *,
        confirms: str | None = None,
        selected: Sequence[str] | None = None,
        assistant: str | None = None,
    ) -> None:
        """Add the user's next words, the held call that they confirmed, or the tools that they chose.

        `assistant` is the message that the words answer, as the user saw it.
        """
        body = _given(request=request, confirms=confirms, selected=selected)
        self.gate._tell(f"tasks/{quote(self.id, safe='')}/turns", body, _given(assistant=_readable(assistant)))

    def end(self) -> None:
        """End the task. Its token then allows nothing."""
        self.gate._send("DELETE", f"tasks/{quote(self.id, safe='')}", role="caller")

    @contextmanager
    def active(self) -> Iterator[Self]:
        """Make this the task of the guarded tools that run in the block."""
        previous = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(previous)

    def verify(self, call: Any) -> Verdict:
        """Ask for a certificate, which whoever runs the tool then redeems."""
        return self.gate._ask("verify", {"call": _as_sent(call)}, token=self.token)

    def redeem(self, call: Any, certificate: str, *, reports: bool = False) -> Verdict:
        """Spend a certificate at the wall. `reports` is as for `admit`."""
        body = {"call": _as_sent(call), "certificate": certificate}
        return self.gate._ask("redeem", body, token=self.token, reports=reports)

    def admit(self, call: Any, *, reports: bool = False) -> Verdict:
        """Verify and redeem in one step.

        `reports` promises that the model sees no result before `report` has
        allowed it. Otherwise the task's history is partial while this one is missing.
        """
        return self.gate._ask("admit", {"call": _as_sent(call)}, token=self.token, reports=reports)

    def report(self, admitted: Verdict, result: Any, *, failed: bool = False) -> Verdict:
        """Record what an admitted call returned. Unless the verdict allows, the model must not see it."""
        value, partial = _json.record(result)
        body = {"action": admitted.action, "result": value, "failed": failed, "partial": partial}
        return self.gate._ask("result", body, role="executor")

    def observe(self, source: str, value: Any, *, partial: bool = False) -> None:
        """Record text that the agent read outside a call, such as a retrieved document."""
        value, lossy = _json.record(value)
        body = {"source": source, "result": value, "partial": partial or lossy}
        self.gate._send("POST", "observe", body, role="executor", token=self.token)

    def run(self, call: Any, execute: Callable[[], T]) -> T:
        """Admit a call, execute it once, and report its result. Raise `Refused` if the gate says no."""
        admitted = self._admitted(call)
        try:
            result = execute()
        except Exception as error:
            self._release(admitted, _describe(error), failed=True)
            raise
        self._release(admitted, result)
        return result

    async def arun(self, call: Any, execute: Callable[[], Awaitable[T]]) -> T:
        """Do as `run`, without blocking the event loop."""
        admitted = await asyncio.to_thread(self._admitted, call)
        try:
            result = await execute()
        except Exception as error:
            await asyncio.to_thread(self._release, admitted, _describe(error), failed=True)
            raise
        await asyncio.to_thread(self._release, admitted, result)
        return result

    def _admitted(self, call: Any) -> Verdict:
        if not (verdict := self.admit(call, reports=True)):
            raise Refused(verdict)
        return verdict

    def _release(self, admitted: Verdict, result: Any, *, failed: bool = False) -> None:
        if not (verdict := self.report(admitted, result, failed=failed)):
            raise Refused(verdict, ran=True) from None  # the tool's own exception is withheld too


def current_task() -> Task:
    """Return the task of the enclosing `Gate.task` or `Task.active` block, or raise `Refused`."""
    try:
        return _current.get()
    except LookupError:
        raise Refused(Verdict.denial("NO_TASK", "client", "the application opened no task for this call")) from None


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _readable(message: str | None) -> str | None:
    """Return a model's text without the halves of characters that a stream can leave in it."""
    return message.encode(errors="replace").decode() if message else None


def _as_sent(call: Any) -> Any:
    """Return an SDK's object as the model sent it, without what the SDK parsed from it."""
    if not isinstance(call, BaseModel):
        return call
    derived: dict[str, Any] = {"parsed_arguments": True, "function": {"parsed_arguments": True}}
    return call.model_dump(by_alias=True, exclude_unset=True, exclude=derived)


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
