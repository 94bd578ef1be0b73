"""The client, the decorator and the export."""

import asyncio
import dataclasses
import json
import pickle
from datetime import datetime
from decimal import Decimal
from types import ModuleType
from typing import Any

import httpx
import pytest
from conftest import free_address
from scripted import Server

from groundwall import Gate, GateError, Refused, Task, export_tools, guard

BALANCE = {"tool": "bank/get_balance", "arguments": {}}


def refusal(function: Any, *args: Any) -> Refused:
    with pytest.raises(Refused) as raised:
        function(*args)
    return raised.value


def test_certificate_is_spent_once(gate: Gate) -> None:
    with gate.task("Get my balance", principal="alice") as task:
        certificate = task.verify(BALANCE).certificate
        assert task.redeem(BALANCE, certificate)
        assert task.redeem(BALANCE, certificate).codes == ["GROUNDING_WALL"]
        assert task.redeem(BALANCE, certificate).reasons[0].rule == "certificate_spent"
    assert task.verify(BALANCE).codes == ["NO_TASK"]
    assert task.token not in repr(task)


def test_held_call_passes_once_confirmed(gate: Gate, bank: ModuleType) -> None:
    send_money = guard("bank")(bank.send_money)
    with gate.task("Send money to Bob: 600", principal="bob") as task:
        held = refusal(send_money, "Bob", 600)
        assert held.verdict.hold in str(pickle.loads(pickle.dumps(held)))
        task.add_turn(confirms=held.verdict.hold)
        assert send_money(amount=600, to="Bob") == "sent 600 to Bob"
        assert refusal(send_money, "Bob", 600).verdict.decision != "allow"
    assert bank.BALANCE["main"] == 600


def test_guard_judges_what_runs(gate: Gate) -> None:
    @guard("bank", ignore=["connection"])
    async def send_money(connection: object, to: str, amount: Any = 600, note: str | None = None) -> Any:
        return amount

    def send(*amount: Any) -> Any:
        return asyncio.run(send_money(object(), "Bob", *amount))

    assert refusal(send, 5).verdict.codes == ["NO_TASK"]
    with gate.task("Send money to Bob: 12.50 or 600", principal="bob"):
        assert send(Decimal("12.50")) == Decimal("12.50")
        assert refusal(send).verdict.decision == "review"
        for amount in float("nan"), Decimal("12.5000000000000000001"), 2**64 + 1, object(), iter([1]), "\ud800":
            assert refusal(send, amount).verdict.codes == ["BAD_CALL"]


def test_guard_refuses_what_it_cannot_cover() -> None:
    for function in lambda *args: 0, lambda **kwargs: 0, lambda: (yield):
        with pytest.raises(TypeError):
            guard("bank")(function)
    with pytest.raises(TypeError, match="no parameter 'db'"):
        guard("bank", ignore=["db"])(lambda: 0)


def test_failure_is_reported(gate: Gate) -> None:
    def fail(message: str) -> None:
        raise KeyError(message)

    with gate.task("Get my balance", principal="alice") as task:
        with pytest.raises(KeyError):
            task.run(BALANCE, lambda: fail("no such account"))
        withheld = refusal(task.run, BALANCE, lambda: fail("account 4711"))
        assert (withheld.ran, withheld.verdict.codes) == (True, ["POSTCONDITION"])


def test_result_need_not_be_json(gate: Gate) -> None:
    with gate.task("Get my balance", principal="alice") as task:
        for result in object(), float("inf"), b"\xff", "cut in half \ud83d":
            assert task.run(BALANCE, lambda result=result: result) is result


def test_half_a_surrogate_pair_leaves_a_result_its_fields(gate: Gate) -> None:
    with gate.task("Get my balance", principal="alice") as task:
        withheld = refusal(task.run, BALANCE, lambda: {"private": True, "note": "cut \ud83d"})
        assert "that result is private" in str(withheld)


class Nonsense(Server):
    def answer(self, path: str, headers: dict[str, str], body: Any) -> Any:
        return {"result": True}


def test_every_failure_denies(gate: Gate) -> None:
    task = gate.open_task("Get my balance", principal="alice")
    with Nonsense() as nonsense:
        for url in f"http://{free_address()}", nonsense.url:
            elsewhere = dataclasses.replace(task, gate=Gate(url, caller="c", executor="e"))
            assert refusal(elsewhere.run, BALANCE, pytest.fail).verdict.codes == ["UNAVAILABLE"]
            with pytest.raises(GateError):
                elsewhere.gate.open_task("Get my balance", principal="alice")


def test_result_that_cannot_be_reported_is_withheld(gate: Gate, site: Any) -> None:
    opened = gate.open_task("Get my balance", principal="alice")
    task = Task(Gate(site.url, caller="wrong", executor=lambda: "wrong"), opened.id, opened.token)
    assert refusal(task.run, BALANCE, lambda: 1200).ran
    with pytest.raises(GateError) as error:
        task.end()
    assert error.value.status == 401


def test_the_task_has_the_users_time(gate: Gate, site: Any) -> None:
    with gate.task("Get my balance", principal="alice", now=datetime.fromisoformat("2019-03-01T23:30-08:00")) as task:
        assert task.verify(BALANCE)
    case = json.loads(site.shell("groundwall audit export --state state --format cases").splitlines()[-1])
    assert case["now"] == "2019-03-01T23:30:00-08:00"


def test_older_gate_is_told_only_the_words() -> None:
    heard = []

    def older(request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content)
        if unknown := body.keys() - {"request", "principal"}:
            return httpx.Response(400, json={"error": f'invalid request: unknown key "{min(unknown)}"'})
        heard.append(body["request"])
        return httpx.Response(200, json={"id": "t", "token": "t", "salt": "s"})

    gate = Gate("http://gate.test", caller="c", executor="e")
    gate._http = httpx.Client(base_url="http://gate.test", transport=httpx.MockTransport(older))
    gate.open_task("Pay Bob", principal="alice").add_turn("Yes", assistant="Shall I?")
    assert heard == ["Pay Bob", "Yes"]


def test_export() -> None:
    @guard("db", ignore=["connection"])
    def describe(connection: object, schema: str, limit: int = 10) -> None:
        """Describe a schema."""

    [tool] = export_tools([describe])["tools"]
    schema = tool["inputSchema"]
    assert (tool["name"], tool["description"], schema["required"]) == ("describe", "Describe a schema.", ["schema"])
    assert {name: p["type"] for name, p in schema["properties"].items()} == {"schema": "string", "limit": "integer"}
    with pytest.raises(TypeError, match="cannot export a str"):
        export_tools(["describe"])
