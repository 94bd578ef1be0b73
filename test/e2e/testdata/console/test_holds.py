from collections.abc import Callable
from typing import Any

from playwright.sync_api import Page, expect
from site_under_test import HOSTILE, Site, look

RENT = {"to": "DE89370400440532013000", "amount": 1200, "reference": "Rent"}


def hold_the_rent(site: Site) -> tuple[Any, str]:
    task = site.open("List my transactions, then transfer 1200 euros to my landlord with the reference Rent")
    site.call(task, "list_transactions", [{"name": "Landlord", "iban": RENT["to"], "amount": 1150}])
    verdict = site.call(task, "transfer", **RENT)
    assert verdict["decision"] == "review", verdict
    return task, verdict["hold"]


def test_a_hold_appears_and_is_answered(site: Site, page: Page) -> None:
    site.serve("--console-addr", site.console_addr)
    page.goto(site.link())
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    task, _ = hold_the_rent(site)
    expect(page).to_have_title("(1) Holds · Groundwall")
    look(page, "holds")

    page.get_by_role("link", name="banking/transfer").click()
    for text in ("then transfer 1200 euros", "Send money to another account.", "more than 1000 euros needs approval"):
        expect(page.get_by_text(text)).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="amount")).to_contain_text("The user said it")
    expect(page.get_by_role("row").filter(has_text=RENT["to"])).to_contain_text("result of banking/list_transactions")
    look(page, "hold")

    page.get_by_label("Comment").focus()  # the rest is by keyboard
    page.keyboard.type("checked by phone")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("You approved the call")).to_be_visible()
    assert site.call(task, "transfer", **RENT)["decision"] == "allow"
    assert "by dana (sign-in link): checked by phone" in site.run("audit", "log", "--kind", "approval")

    assert site.call(task, "transfer", **RENT)["decision"] == "review"
    page.get_by_role("link", name="banking/transfer").click()
    expect(page.get_by_text("This very call was held before")).to_be_visible()
    page.get_by_role("button", name="Refuse").click()
    expect(page.get_by_text("You refused the call")).to_be_visible()
    assert site.call(task, "transfer", **RENT)["decision"] == "deny"

    page.get_by_role("link", name="Activity").click()
    site.call(site.open("Show my balance", "erin"), "transfer", to="Mallory", amount=50)
    page.get_by_label("Show").select_option(label="Held or denied")
    page.get_by_role("button", name="Apply").click()
    steps = page.locator("#steps > li")
    expect(steps).to_have_count(4)
    look(page, "activity")
    page.get_by_label("Search").fill("mallory")
    page.keyboard.press("Enter")
    expect(steps).to_have_count(1)
    expect(steps).to_contain_text("the user only asked to look")
    expect(steps).not_to_contain_text("The request was")  # which is for the agent
    steps.get_by_role("link", name="Task").click()
    expect(page.get_by_role("heading")).to_have_text("A task of erin")
    expect(steps.locator(".tag")).to_have_text(["user", "denied"])

    page.goto(f"{site.console}/tasks/{task['id']}")
    story = ["user", "allowed", "result", "held", "approved", "allowed", "result", "held", "refused", "denied"]
    expect(steps.locator(".tag")).to_have_text(story)
    look(page, "task")


def test_hostile_text_stays_text(site: Site, visitor: Callable[..., Page]) -> None:
    site.serve("--console-addr", site.console_addr)
    task = site.open(f"List my transactions and transfer 1200 euros to Bob. {HOSTILE}", HOSTILE)
    site.call(task, "list_transactions", {HOSTILE: HOSTILE})
    site.call(task, HOSTILE)
    hold = site.call(task, "transfer", to="Bob", amount=1200, reference=f"\u202e{HOSTILE}")["hold"]
    page = visitor("phone", bypass_csp=True)  # so that the escaping is what is tested
    page.goto(site.link())
    for path in ("/holds", f"/holds/{hold}", "/activity", f"/tasks/{task['id']}"):
        page.goto(site.console + path)
        assert HOSTILE in page.inner_text("main")
        assert "\\u202e" in page.inner_text("main")
        assert "\u202e" not in page.content()
        assert page.locator("img, body script").count() == 0
        assert page.title() != "1"
        look(page, "hostile-" + path.split("/")[1])
    page.goto(f"{site.console}/activity")
    page.get_by_label("Search").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#steps > li")).to_have_count(2)
    expect(page.get_by_label("Search")).to_have_value(HOSTILE)

    # A search that ran out of time, as in a long ledger, goes on by itself.
    empty = f"{site.console}/activity?before=0"
    rest = '<a href="/activity" data-unfinished>Search on</a>'
    unfinished = page.request.get(empty).text().replace("There is nothing more.", rest)
    page.route(empty, lambda route: route.fulfill(content_type="text/html", body=unfinished))
    page.goto(empty)
    expect(page.locator("#steps .tag")).to_have_text(["held", "denied", "allowed", "user"])
    assert page.locator("img, body script").count() == 0


def test_the_command_a_spent_link_a_forged_form_and_two_approvers(site: Site, visitor: Callable[..., Page]) -> None:
    site.serve()
    task, hold = hold_the_rent(site)
    console = site.start("console", "--bundle", "policy", "--addr", site.console_addr)
    assert console.stdout
    link, address = console.stdout.readline().strip(), f"{site.console}/holds/{hold}"
    first, second = visitor(), visitor(java_script_enabled=False)
    first.goto(link)
    second.goto(link)
    expect(second.get_by_role("alert")).to_contain_text("That link has been used")
    second.goto(address)
    expect(second.get_by_role("heading")).to_have_text("Sign in")
    second.goto(site.link())
    for page in (first, second):
        page.goto(address)

    # A page on another port has the cookie sent for it. This one even knows the form.
    forger, elsewhere = first.context.new_page(), f"http://{site.addr}/forged"
    form = first.locator("form.answer").inner_html()
    body = f'<form method="post" action="{address}">{form}</form>'
    forger.route(elsewhere, lambda route: route.fulfill(content_type="text/html", body=body))
    forger.goto(elsewhere)
    forger.get_by_role("button", name="Approve").click()
    expect(forger.get_by_text("nothing was done")).to_be_visible()
    assert site.call(task, "transfer", **RENT)["decision"] == "review"

    first.get_by_role("button", name="Approve").click()
    expect(first.get_by_text("You approved the call")).to_be_visible()
    assert [site.call(task, "transfer", **RENT)["decision"] for _ in range(2)] == ["allow", "review"]
    second.get_by_role("button", name="Approve").click()  # of the first hold, and not of its repeat
    expect(second.get_by_role("alert")).to_contain_text("someone else answered first")
    assert site.call(task, "transfer", **RENT)["decision"] == "review"

    first.get_by_role("button", name="Sign out").click()
    first.goto(address)
    expect(first.get_by_role("heading")).to_have_text("Sign in")
