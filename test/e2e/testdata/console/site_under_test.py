"""A gate on a copy of bundles/bank, with the application and the operator around it."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from playwright.sync_api import Page

BINARY = os.environ["TEST_BINARY"]
ROOT = Path(__file__).parents[4]
PATIENCE = 120
HOSTILE = '<img src=x onerror="document.title=1"></td></textarea><script>document.title=1</script>{{.}}'


def free_address() -> str:
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{s.getsockname()[1]}"


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder, self.addr, self.console_addr = folder, free_address(), free_address()
        self.console = f"http://{self.console_addr}"
        self.processes: list[subprocess.Popen[str]] = []
        self.http = httpx.Client(base_url=f"http://{self.addr}/v1/groundwall/", timeout=PATIENCE, trust_env=False)
        self.env = os.environ | {
            "USER": "dana",
            "GROUNDWALL_STATE": str(folder / "state"),
            "GROUNDWALL_MATCHER": "lexical",
            "GROUNDWALL_ENGINE": "interpreter",
        }
        shutil.copytree(ROOT / "bundles/bank", folder / "policy")

    def start(self, *args: str, **settings: str) -> subprocess.Popen[str]:
        env = self.env | {f"GROUNDWALL_{key.upper()}": value for key, value in settings.items()}
        process = subprocess.Popen([BINARY, *args], cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True)
        self.processes.append(process)
        return process

    def serve(self, *args: str, **settings: str) -> None:
        gate = self.start("serve", "--bundle", "policy", "--addr", self.addr, *args, **settings)
        deadline = time.monotonic() + PATIENCE
        while gate.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.http.get(f"http://{self.addr}/health").is_success:
                    return
            time.sleep(0.05)
        raise RuntimeError("the gate did not start")

    def stop(self) -> None:
        for process in self.processes:
            process.kill()
            process.communicate()
        self.http.close()

    def run(self, *args: str) -> str:
        done = subprocess.run([BINARY, *args], cwd=self.folder, env=self.env, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def link(self) -> str:
        return self.run("console", "--link", "--addr", self.console_addr).strip()

    def post(self, route: str, role: str, body: Any) -> Any:
        token = (self.folder / f"state/{role}.token").read_text().strip()
        return self.http.post(route, json=body, headers={"Authorization": f"Bearer {token}"}).raise_for_status().json()

    def open(self, request: str, principal: str = "alice") -> Any:
        return self.post("tasks", "caller", {"request": request, "principal": principal})

    def call(self, task: Any, tool: str, result: Any = None, **arguments: Any) -> Any:
        """Asks the gate about a call and, if it may run, reports its result."""
        body = {"call": {"tool": tool, "arguments": arguments}}
        verdict = self.http.post("admit", json=body, headers={"Groundwall-Task": task["token"]}).json()
        if verdict["decision"] == "allow":
            self.post("result", "executor", {"action": verdict["action"], "result": result or arguments})
        return verdict


def look(page: Page, name: str) -> None:
    """Checks that a page fits its window. With GROUNDWALL_TEST_SCREENSHOTS, keeps a picture in that folder."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"ZgotmplZ|%!", page.content())
    if folder := os.environ.get("GROUNDWALL_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.evaluate('innerWidth')}.png", full_page=True)
