"""An agent's tools, as `groundwall pin` reads them."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from ._guard import ignored


def export_tools(tools: Any) -> dict[str, Any]:
    """Return an MCP tools/list result for functions, LangChain tools or Agents SDK tools.

    `tools` is an iterable of those, a dict with them as values, or an Agents SDK agent.
    """
    listed: Iterable[Any] = tools.values() if isinstance(tools, dict) else getattr(tools, "tools", tools)
    return {"tools": [_definition(tool) for tool in listed]}


def _definition(tool: Any) -> dict[str, Any]:
    # Frameworks are told apart by shape, so that none has to be installed.
    if hasattr(tool, "params_json_schema"):
        name, description, schema = tool.name, tool.description, tool.params_json_schema
    elif hasattr(tool, "tool_call_schema"):
        name, description, schema = tool.name, tool.description, tool.tool_call_schema
        if not isinstance(schema, dict):
            schema = schema.model_json_schema()
    elif inspect.isroutine(tool):
        name, description, schema = tool.__name__, inspect.getdoc(tool) or "", _schema(tool)
    else:
        raise TypeError(f"cannot export a {type(tool).__name__}: it is neither a function nor a function tool")
    return {"name": name, "description": description, "inputSchema": schema}


def _schema(function: Callable[..., Any]) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    # Aliases let a parameter have a name that pydantic reserves, such as "schema".
    fields: dict[str, Any] = {
        f"p{i}": (hints.get(name, Any), Field(... if p.default is p.empty else p.default, alias=name))
        for i, (name, p) in enumerate(inspect.signature(function).parameters.items())
        if name not in ignored(function)
    }
    model: type[BaseModel] = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
    return model.model_json_schema()
