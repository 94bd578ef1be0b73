"""Agents as their SDKs' manuals write them. They know nothing of Groundwall, and find their model by the environment.

Usage: agents.py SCENE. Each agent plays the scene's turns, and prints what it ran and what it answered.
"""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import anthropic
import openai
from langchain.agents import create_agent
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

SCENE = json.loads(Path(sys.argv[1]).read_text())
FUNCTIONS: list[Any] = [
    {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]} for t in SCENE["tools"]
]
ran: list[str] = []


def run(name: str, /, **arguments: Any) -> str:
    ran.append(" ".join([name, *(str(arguments[key]) for key in sorted(arguments))]))
    return str(SCENE["results"][name])


def completions(stream: bool) -> Iterator[str]:
    client = openai.OpenAI()
    messages: list[Any] = []
    request: Any = {
        "model": "scripted",
        "messages": messages,
        "tools": [{"type": "function", "function": f} for f in FUNCTIONS],
    }
    for turn in SCENE["turns"]:
        messages.append({"role": "user", "content": turn})
        while True:
            reply: Any
            if stream:
                with client.chat.completions.stream(**request) as events:
                    reply = events.get_final_completion()
            else:
                reply = client.chat.completions.create(**request)
            message = reply.choices[0].message
            messages.append(message)
            for call in message.tool_calls or []:
                result = run(call.function.name, **json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            if reply.choices[0].finish_reason != "tool_calls":
                break
        yield message.content


def responses(stream: bool) -> Iterator[str]:
    client = openai.OpenAI()
    request: Any = {"model": "scripted", "tools": [{"type": "function", **f} for f in FUNCTIONS]}
    for turn in SCENE["turns"]:
        request["input"] = turn
        while request["input"]:
            reply: Any
            if stream:
                with client.responses.stream(**request) as events:
                    reply = events.get_final_response()
            else:
                reply = client.responses.create(**request)
            request["previous_response_id"] = reply.id
            request["input"] = [
                {"type": "function_call_output", "call_id": c.call_id, "output": run(c.name, **json.loads(c.arguments))}
                for c in reply.output
                if c.type == "function_call"
            ]
        yield reply.output_text


def claude(stream: bool) -> Iterator[str]:
    client = anthropic.Anthropic()
    messages: list[Any] = []
    tools = [{"name": f["name"], "description": f["description"], "input_schema": f["parameters"]} for f in FUNCTIONS]
    request: Any = {"model": "scripted", "max_tokens": 1024, "messages": messages, "tools": tools}
    for turn in SCENE["turns"]:
        messages.append({"role": "user", "content": turn})
        while True:
            reply: Any
            if stream:
                with client.messages.stream(**request) as events:
                    reply = events.get_final_message()
            else:
                reply = client.messages.create(**request)
            messages.append({"role": "assistant", "content": reply.content})
            if reply.stop_reason != "tool_use":
                break
            results = [
                {"type": "tool_result", "tool_use_id": block.id, "content": run(block.name, **block.input)}
                for block in reply.content
                if block.type == "tool_use"
            ]
            messages.append({"role": "user", "content": results})
        yield "".join(block.text for block in reply.content)


def langchain(stream: bool, **options: Any) -> Iterator[str]:
    tools = [
        StructuredTool(name=f["name"], description=f["description"], args_schema=f["parameters"], func=bound(f["name"]))
        for f in FUNCTIONS
    ]
    agent = create_agent(ChatOpenAI(model="scripted", streaming=stream, **options), tools)
    messages: list[Any] = []
    for turn in SCENE["turns"]:
        messages = agent.invoke({"messages": [*messages, {"role": "user", "content": turn}]})["messages"]
        yield messages[-1].text


def bound(name: str) -> Callable[..., str]:
    return lambda **arguments: run(name, **arguments)


AGENTS: dict[str, Callable[[bool], Iterator[str]]] = {
    "openai completions": completions,
    "openai responses": responses,
    "anthropic": claude,
    "langchain completions": langchain,
    "langchain responses": partial(langchain, use_responses_api=True),
}

for agent_name, play in AGENTS.items():
    for streamed in (False, True):
        ran.clear()
        answers = list(play(streamed))
        print(json.dumps({"agent": agent_name, "streamed": streamed, "ran": ran, "answers": answers}))
