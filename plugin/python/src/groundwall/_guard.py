"""The decorator that puts a function behind the wall."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

from ._client import current_task

F = TypeVar("F", bound=Callable[..., Any])

_IGNORED = "__groundwall_ignored__"


def guard(server: str, *, ignore: Collection[str] = ()) -> Callable[[F], F]:
    """Let a function run only when the gate admits it, as the tool `server/function_name`.

    The call belongs to the current task, and the result is reported. A refusal
    raises `Refused`. `ignore` names parameters that the application supplies,
    such as `self` or a connection; the gate does not see those.
    """

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        _check(function, signature, ignore)

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
            bound = signature.bind(*args, **kwargs)
            passed = set(bound.arguments)
            bound.apply_defaults()  # the gate judges what runs
            arguments = {
                name: value
                for name, value in bound.arguments.items()
                if name not in ignore and (name in passed or value is not None)
            }
            return {"tool": f"{server}/{function.__name__}", "arguments": arguments}

        def run(*args: Any, **kwargs: Any) -> Any:
            return current_task().run(call(args, kwargs), lambda: function(*args, **kwargs))

        async def arun(*args: Any, **kwargs: Any) -> Any:
            return await current_task().arun(call(args, kwargs), lambda: function(*args, **kwargs))

        guarded = functools.wraps(function)(arun if inspect.iscoroutinefunction(function) else run)
        setattr(guarded, _IGNORED, frozenset(ignore))
        return cast(F, guarded)

    if not isinstance(server, str):
        raise TypeError('guard needs the name of a server, as in @guard("bank")')
    return decorate


def ignored(function: Callable[..., Any]) -> Collection[str]:
    """Return the parameters of a function that are not the tool's arguments."""
    return getattr(function, _IGNORED, ())


def _check(function: Callable[..., Any], signature: inspect.Signature, ignore: Collection[str]) -> None:
    name = function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{name} is a generator, so the gate could not see its result")
    if unknown := set(ignore) - set(signature.parameters):
        raise TypeError(f"{name} has no parameter {min(unknown)!r} to ignore")
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise TypeError(f"{name} takes {parameter}, but a tool's arguments each need a name")
