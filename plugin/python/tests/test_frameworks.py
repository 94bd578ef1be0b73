"""What the LangChain and Agents SDK adapters do beyond one run."""

import asyncio
import json
import sys
from types import ModuleType
from typing import Any

import pytest
from agents import Agent, OpenAIResponsesModel, Runner, SQLiteSession, WebSearchTool, function_tool, handoff
from agents.mcp import MCPServerStdio
from conftest import Site
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from scripted import Model

from groundwall import Gate, Task, export_tools
from groundwall.agents import protect, run
from groundwall.langchain import GroundwallMiddleware

ASK = "Send money to Bob: 30"
PAY = ("send_money", '{"to": "Bob", "amount": 30}')
THREAD = {"configurable": {"thread_id": "1"}}


def chain(gate: Gate, tools: Any, **options: Any) -> Any:
    wall = GroundwallMiddleware(gate, "bank", principal=lambda context: "alice")
    return create_agent("openai:gpt-5", list(tools), middleware=[wall], **options)


def say(*messages: Any) -> dict[str, Any]:
    return {"messages": list(messages)}


def test_thread_extends_its_task(gate: Gate, bank: ModuleType, model: Model) -> None:
    agent = chain(gate, bank.TOOLS.values(), checkpointer=InMemorySaver())

    def turn(words: str) -> dict[str, str]:
        model.script = [PAY]
        assert "groundwall_task" not in asyncio.run(agent.ainvoke(say(words), THREAD))
        return agent.checkpointer.get(THREAD)["channel_values"]["groundwall_task"]

    first = turn("Get my balance")
    assert bank.BALANCE["main"] == 1200
    assert turn(ASK) == first
    assert bank.BALANCE["main"] == 1170

    Task(gate, first["id"], first["token"]).end()
    assert turn("Send money to Bob again: 30")["id"] != first["id"]
    assert bank.BALANCE["main"] == 1140


def last_case(site: Site) -> Any:
    """Return what the gate knew of the latest call."""
    return json.loads(site.shell("groundwall audit export --state state --format cases").splitlines()[-1])


@pytest.mark.parametrize("memory", ["checkpointer", "messages", "session", "items"])
def test_adapters_pass_the_reply_that_is_answered(
    site: Site, gate: Gate, bank: ModuleType, model: Model, memory: str
) -> None:
    thread = chain(gate, [bank.get_balance], checkpointer=InMemorySaver() if memory == "checkpointer" else None)
    scripted = OpenAIResponsesModel("scripted", AsyncOpenAI())
    agent = protect(Agent(name="teller", model=scripted, tools=[function_tool(bank.get_balance)]), "bank")
    session = SQLiteSession("1")

    async def converse() -> None:
        earlier: list[Any] = []
        for words in "Get my balance", f"Get my balance from {memory}":
            model.script = [("get_balance", "{}")]
            if memory == "session":
                await run(gate, agent, words, principal="alice", session=session)
            elif memory == "items":
                done = await run(gate, agent, [*earlier, {"role": "user", "content": words}], principal="alice")
                earlier = done.to_input_list()
            else:
                messages = (await thread.ainvoke(say(*earlier, words), THREAD))["messages"]
                earlier = messages if memory == "messages" else []

    asyncio.run(converse())
    session.close()
    case = last_case(site)
    assert case["task"] == ["Get my balance", f"Get my balance from {memory}"]
    assert case["assistant"] == [{"after_turn": 1, "text": "done"}]
    assert "1200" in str(case["history"])


def test_summary_is_not_the_users_words(gate: Gate, bank: ModuleType, model: Model) -> None:
    model.script = [PAY]
    summary = HumanMessage(ASK, additional_kwargs={"lc_source": "summarization"})
    chain(gate, bank.TOOLS.values()).invoke(say(summary, AIMessage("Yes?"), "Get my balance"))
    assert "UNGROUNDED_TOOL" in model.results()[0]


def test_nested_agent_opens_no_task(gate: Gate, bank: ModuleType, model: Model) -> None:
    inner = chain(gate, [bank.send_money])

    def get_balance() -> str:
        """Hand a model's words to another agent."""
        return inner.invoke(say(ASK))["messages"][-2].text

    model.script = [("get_balance", "{}"), PAY]
    chain(gate, [get_balance]).invoke(say("Get my balance"))
    assert "UNGROUNDED_TOOL" in model.results()[0]
    assert bank.BALANCE["main"] == 1200


def test_call_at_the_token_limit_is_refused(gate: Gate, bank: ModuleType, model: Model) -> None:
    model.script, model.finish_reason = [PAY], "length"
    chain(gate, bank.TOOLS.values()).invoke(say(ASK))
    assert "BAD_CALL" in model.results()[0]
    assert bank.BALANCE["main"] == 1200


def test_protect_follows_handoffs(gate: Gate, bank: ModuleType, model: Model) -> None:
    scripted = OpenAIResponsesModel("scripted", AsyncOpenAI())
    payer = Agent(name="payer", model=scripted, tools=[function_tool(bank.send_money)])
    teller = Agent(name="teller", model=scripted, handoffs=[handoff(payer)])
    payer.handoffs.append(teller)
    protect(protect(teller, "bank"), "bank")
    assert len(payer.tools[0].tool_input_guardrails) == 1

    async def converse() -> None:
        for request, expected in ("Get my balance", "UNGROUNDED_TOOL"), (ASK, "sent 30.0 to Bob"), (None, "NO_TASK"):
            model.script = [("transfer_to_payer", "{}"), PAY]
            await (run(gate, teller, request, principal="alice") if request else Runner.run(teller, ASK))
            assert expected in model.results()[-1]

    asyncio.run(converse())
    assert bank.BALANCE["main"] == 1170


MCP_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("teller")
server.add_tool(lambda account: {"main": 1200, "private": 4711}[account], name="get_balance")
server.add_tool(lambda to, amount: "sent", name="send_money")
server.run()
"""


def test_protect_covers_mcp_servers(gate: Gate, model: Model) -> None:
    async def converse() -> None:
        process = {"command": sys.executable, "args": ["-c", MCP_SERVER]}
        async with MCPServerStdio(process, name="bank", client_session_timeout_seconds=120) as server:
            agent = Agent(name="teller", model=OpenAIResponsesModel("scripted", AsyncOpenAI()), mcp_servers=[server])
            await run(gate, protect(agent, "unused"), "Get my balance", principal="alice")

    model.script = [PAY, ("get_balance", '{"account": "main"}'), ("get_balance", '{"account": "private"}')]
    asyncio.run(converse())
    for result, expected in zip(model.results(), ["UNGROUNDED_TOOL", "1200", "POSTCONDITION"], strict=True):
        assert expected in str(result)


def test_protect_refuses_hosted_tools() -> None:
    agent = Agent(name="searcher", tools=[WebSearchTool()])
    with pytest.raises(TypeError, match="web_search"):
        protect(agent, "bank")
    assert protect(agent, "bank", unguarded=["web_search"]) is agent


def test_export_of_framework_tools(bank: ModuleType) -> None:
    for tools in [tool(bank.send_money)], Agent(name="payer", tools=[function_tool(bank.send_money)]):
        [exported] = export_tools(tools)["tools"]
        assert (exported["name"], exported["description"]) == ("send_money", "Send money to someone.")
        assert exported["inputSchema"]["required"] == ["to", "amount"]
