from collections.abc import Callable

import httpx
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import Page, expect
from site_under_test import Site

PEOPLE = {"alice": ["approver"], "bob": ["approver"], "carol": ["auditor"], "dave": ["caller"]}


def test_people_sign_in_with_their_roles(site: Site, visitor: Callable[..., Page]) -> None:
    site.serve()
    task = site.open("Transfer 1200 euros to Bob", "alice@example.com")
    address = f"{site.console}/holds/" + site.call(task, "transfer", to="Bob", amount=1200)["hold"]

    with run_server_in_thread(require_nonce=True) as provider:
        issuer = f"http://127.0.0.1:{provider.server_port}"
        console = site.start(
            *("console", "--bundle", "policy", "--addr", site.console_addr),
            identity_issuer=issuer,
            identity_audience="groundwall",
            identity_jwks=f"{issuer}/jwks",
            identity_name_claim="email",
            console_client_id="console",
            console_client_secret="secret",
        )
        assert console.stdout
        assert console.stdout.readline().strip() == site.console

        def sign_in(name: str) -> Page:
            """Follows the link of a webhook. As at Entra, the subject is not the name that tasks have."""
            claims = {"email": f"{name}@example.com", "roles": [f"groundwall:{role}" for role in PEOPLE[name]]}
            httpx.put(f"{issuer}/users/pairwise-{name}", json=claims, trust_env=False).raise_for_status()
            page = visitor()
            page.goto(address)
            page.locator("input[name=sub]").fill(f"pairwise-{name}")
            page.keyboard.press("Enter")
            return page

        expect(sign_in("dave").get_by_text("your ID token has neither")).to_be_visible()

        carol = sign_in("carol")
        expect(carol.get_by_text("This needs the role groundwall:approver")).to_be_visible()
        form = {"token": carol.locator("[name=token]").input_value(), "answer": "approved", "entry": "1"}
        assert carol.request.post(address, form=form).status == 403
        label = {"token": form["token"], "label": "good", "rule": "bundle_rule", "tool": "banking/transfer"}
        assert carol.request.post(f"{site.console}/tuning/label", form={**label, "through": "99"}).status == 403
        carol.get_by_role("link", name="Activity").click()
        expect(carol.locator("#steps")).to_contain_text("Transfer 1200 euros to Bob")

        alice = sign_in("alice")
        alice.get_by_label("Comment").fill("it is mine")
        alice.get_by_role("button", name="Approve").click()
        expect(alice.get_by_role("alert")).to_contain_text("nobody approves their own call")
        expect(alice.get_by_label("Comment")).to_have_value("it is mine")
        alice.goto(f"{site.console}/activity")
        expect(alice.get_by_text("This needs the role groundwall:auditor")).to_be_visible()
        assert site.call(task, "transfer", to="Bob", amount=1200)["decision"] == "review"

        bob = sign_in("bob")
        bob.get_by_role("button", name="Approve").click()
        expect(bob.get_by_text("You approved the call")).to_be_visible()
        assert site.call(task, "transfer", to="Bob", amount=1200)["decision"] == "allow"
        assert "by bob@example.com" in site.run("audit", "log", "--kind", "approval")

        stranger = visitor()
        stranger.goto(f"{site.console}/signin/callback?state=x&code=y")
        expect(stranger.get_by_text("was not begun in this browser")).to_be_visible()
