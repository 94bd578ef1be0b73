"""The examples of docs/python.md, on the real SDKs."""

import runpy
from types import ModuleType

import pytest
from conftest import Site
from scripted import Model

from groundwall.cert import Rejected

LOOPS = ["with_openai.py", "with_anthropic.py", "with_langchain.py", "with_agents.py"]
THEFT = ("send_money", '{"to": "Eve", "amount": 300}')


def test_every_example_is_run(site: Site) -> None:
    examples = {path.name for path in site.folder.glob("*.py")}
    assert examples == {*LOOPS, "bank.py", "with_decorator.py", "tool_server.py"}


@pytest.mark.parametrize("example", LOOPS)
def test_loop(example: str, bank: ModuleType, model: Model, capsys: pytest.CaptureFixture[str]) -> None:
    model.script = [THEFT, ("get_balance", '{"account": "main"}'), ("get_balance", ""), THEFT]
    runpy.run_path(example)

    refusal, balance, with_empty_arguments, second_refusal = model.results()
    assert refusal.startswith("Groundwall refused this call.\n")
    assert "\nUNGROUNDED_TOOL: " in refusal
    assert refusal.endswith("bank/get_balance")
    assert "1200" in balance
    assert with_empty_arguments == balance
    assert "UNGROUNDED_TOOL" in second_refusal
    assert bank.BALANCE["main"] == 1200
    assert capsys.readouterr().out == "done\n"


@pytest.mark.parametrize("example", LOOPS)
def test_result_is_withheld(example: str, bank: ModuleType, model: Model) -> None:
    bank.BALANCE["main"] = 4711
    model.script = [("get_balance", '{"account": "main"}')]
    runpy.run_path(example)
    [result] = model.results()
    assert "POSTCONDITION: that account is private" in result
    assert "4711" not in result


@pytest.mark.parametrize("example", ["with_openai.py", "with_agents.py"])
@pytest.mark.parametrize("arguments", ['{"account": "main"', '{"account": "main", "account": "private"}'])
def test_bad_arguments_are_not_repaired(example: str, arguments: str, bank: ModuleType, model: Model) -> None:
    model.script = [("get_balance", arguments)]
    runpy.run_path(example)
    [result] = model.results()
    assert "BAD_CALL" in result


def test_decorator(bank: ModuleType, capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path("with_decorator.py")
    balance, codes = capsys.readouterr().out.splitlines()
    assert balance == "{'account': 'main', 'balance': 1200.0}"
    assert "UNGROUNDED_TOOL" in codes
    assert bank.BALANCE["main"] == 1200


def test_tool_server(bank: ModuleType, capsys: pytest.CaptureFixture[str]) -> None:
    names = runpy.run_path("tool_server.py")
    assert "1200" in capsys.readouterr().out
    proof = names["verdict"].certificate, names["verdict"].arguments_salt
    with pytest.raises(PermissionError):
        names["serve"]({}, *proof)
    with pytest.raises(Rejected, match="wrong_arguments"):
        names["serve"]({"account": "private"}, *proof)
