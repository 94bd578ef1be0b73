"""A real gate on the tools of docs/python.md, and a scripted model."""

import importlib
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import httpx
import pytest
from scripted import Model

import groundwall

ROOT = Path(__file__).parents[3]

REVIEW = """
tools:
  get_balance: {read_only: true}
"""
CONTRACT = """
package groundwall.shared.bank

review contains "a large payment" if input.arguments.amount > 500

deny_result contains "that account is private" if contains(json.marshal(input.result), "4711")

deny_result contains "that result is private" if input.result.private
"""


def free_address() -> str:
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{s.getsockname()[1]}"


@dataclass
class Site:
    """The folder in which the manual's examples run."""

    folder: Path
    url: str
    env: dict[str, str]

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def shell(self, script: str, stdin: str = "") -> str:
        done = subprocess.run(
            ["sh", "-ec", script], cwd=self.folder, env=self.env, input=stdin, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    subprocess.run(["go", "build", "-ldflags=-s -w", "-o", "bin/groundwall", "./cmd/groundwall"], cwd=ROOT, check=True)
    address = free_address()
    env = {
        **os.environ,
        "PATH": os.pathsep.join([str(ROOT / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(ROOT / "plugin/python/src"),
        "GROUNDWALL_MATCHER": "lexical",
    }
    site = Site(tmp_path_factory.mktemp("site"), f"http://{address}", env)
    manual = (ROOT / "docs/python.md").read_text().replace("127.0.0.1:8282", address)
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        site.write(name, code)
    [(pin, serve)] = re.findall(r"```sh\n(.*)\n(.*)\n```", manual)
    site.shell(pin)
    site.write("policy/groundwall/tools/bank/data.yaml", REVIEW)
    site.write("policy/groundwall/settings/data.yaml", "user_confirms: any")
    site.write("policy/groundwall/shared/bank/bank.rego", CONTRACT)

    with subprocess.Popen(serve.split(), cwd=site.folder, env=env) as process:
        try:
            deadline = time.monotonic() + 120
            while not healthy(site.url):
                assert process.poll() is None, "the gate ended"
                assert time.monotonic() < deadline, "the gate did not start"
                time.sleep(0.05)
            yield site
        finally:
            process.terminate()


def healthy(url: str) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(url + "/health", trust_env=False).is_success
    return False


@pytest.fixture(scope="session")
def gate(site: Site) -> groundwall.Gate:
    return groundwall.Gate.from_state(site.url, site.folder / "state")


@pytest.fixture
def bank(site: Site, monkeypatch: pytest.MonkeyPatch) -> ModuleType:
    """The manual's module of tools, with a fresh balance and a private account."""
    monkeypatch.chdir(site.folder)
    monkeypatch.syspath_prepend(site.folder)
    module = importlib.import_module("bank")
    monkeypatch.setattr(module, "BALANCE", {"main": 1200.0, "private": 4711.0})
    return module


@pytest.fixture
def model(monkeypatch: pytest.MonkeyPatch) -> Iterator[Model]:
    """A model that every SDK reaches by default. Nothing leaves the machine."""
    with Model() as served:
        for name, value in {
            "OPENAI_BASE_URL": served.url + "/v1",
            "OPENAI_API_BASE": served.url + "/v1",
            "OPENAI_API_KEY": "scripted",
            "ANTHROPIC_BASE_URL": served.url,
            "ANTHROPIC_API_KEY": "scripted",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
            "no_proxy": "*",
        }.items():
            monkeypatch.setenv(name, value)
        yield served
