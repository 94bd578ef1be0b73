"""The specification's frozen vectors, which the Go verifier passes too."""

import hmac
import json
from pathlib import Path
from typing import Any

import pytest

from groundwall.cert import Call, Registry, Rejected, Report, Transcript, Verifier
from groundwall.cert._canonical import digest
from groundwall.cert._lexical import stems

VECTORS = Path(__file__).parents[3] / "docs" / "certificate-vectors"
CASES = [json.loads(line) for line in (VECTORS / "cases.jsonl").read_bytes().splitlines()]


def load(name: str) -> Any:
    return json.loads((VECTORS / f"{name}.json").read_bytes())


def verify(case: dict[str, Any]) -> Report:
    verifier = Verifier(
        load("keys"),
        Registry(load("registries")[case["registry"]]) if "registry" in case else None,
        any_registry_version=case.get("any_registry_version", False),
        attesters=load("attesters") if "attestations" in case else None,
        attestations=case.get("attestations", ()),
    )
    return verifier.verify(
        case["certificate"],
        call=Call(**case["call"]) if "call" in case else None,
        arguments_salt=case.get("arguments_salt"),
        task=Transcript(**case["task"]) if "task" in case else None,
        at=case["at"],
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case: dict[str, Any]) -> None:
    if "reject" in case:
        with pytest.raises(Rejected) as rejection:
            verify(case)
        assert rejection.value.reason == case["reject"]
    else:
        report = verify(case)
        got = {"checked": report.checked, "derived": len(report.derived), "attested": len(report.attested)}
        assert got == case["accept"]


@pytest.mark.parametrize("vector", load("stems"), ids=lambda vector: vector["text"])
def test_stems(vector: dict[str, Any]) -> None:
    assert sorted(stems(vector["text"])) == vector["stems"]


@pytest.mark.parametrize(("old", "new"), [('"wire"', '"pay"'), ("to a recipient", "to anyone"), ('"memo"', '"note"')])
def test_changed_registry_is_refused(old: str, new: str) -> None:
    with pytest.raises(ValueError, match="was changed"):
        Registry(json.loads(json.dumps(load("registries")["main"]).replace(old, new)))


def test_number_that_rounds_is_not_compared() -> None:
    call = {"tool": "send_money", "arguments": {"amount": 2**64 + 1}}
    with pytest.raises(ValueError, match="would change the number"):
        verify({**CASES[2], "call": call})


def test_long_identifier_keeps_its_digits() -> None:
    text = b'{"a":[1.5,true],"id":1790000000000000007}'
    assert digest(b"key", json.loads(text)) == "hmac-sha256:" + hmac.digest(b"key", text, "sha256").hex()
