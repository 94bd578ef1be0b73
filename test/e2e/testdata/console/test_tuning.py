import subprocess

from playwright.sync_api import Page, expect
from site_under_test import HOSTILE, Site, look

PARCEL = """{"tools": [{"name": "create_parcel", "description": "Create a parcel",
  "inputSchema": {"type": "object", "required": ["depot"], "properties": {"depot": {"type": "string"}}}}]}"""


def test_from_a_false_stop_to_a_patch(site: Site, page: Page) -> None:
    (site.folder / "tools.json").write_text(PARCEL)
    site.run("pin", "--bundle", "policy", "--server", "shop", "tools.json")
    site.serve("--shadow", "--console-addr", site.console_addr)
    for depot in ("LHR-07", "AMS-02", "CDG-11"):
        assert site.call(site.open("Create a parcel"), "create_parcel", depot=depot)["shadow"] != "allow"
    site.call(site.open(f"Show my balance {HOSTILE}"), "write", path="notes.txt", content=HOSTILE)
    before = {path: path.read_bytes() for path in (site.folder / "policy").rglob("*.*")}

    page.goto(site.link())
    page.get_by_role("link", name="Tuning").click()
    commonest = page.locator("#group-0")
    expect(commonest).to_contain_text("shop/create_parcel")
    expect(commonest).to_contain_text("0 good, 0 bad, 3 unlabelled")
    page.get_by_role("link", name="only_looks").click()
    page.get_by_role("button", name="Bad: stop it").click()
    expect(page.get_by_role("button", pressed=True)).to_have_text("Bad: stop it")
    assert HOSTILE in page.inner_text("main")
    assert page.locator("img, body script").count() == 0
    look(page, "stops")

    page.get_by_role("link", name="Back to all groups").click()
    expect(commonest).to_be_visible()
    site.call(site.open("Create a parcel"), "create_parcel", depot="OSL-01")  # which nobody has seen
    commonest.get_by_role("button", name="All good").click()
    expect(commonest).to_contain_text("3 good, 0 bad, 1 unlabelled")
    expect(page.get_by_role("row").filter(has_text="3 of 4 tasks: 30.1% to 100.0%")).to_contain_text("Tune it")
    look(page, "tuning")

    page.get_by_role("button", name="Propose a patch").click()
    expect(page.get_by_text("Other calls that it lets through: 0 good, 0 bad, 1 unlabelled")).to_be_visible()
    expect(page.get_by_role("article")).to_contain_text("OSL-01")
    look(page, "proposal")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download tune.patch").click()
    assert before == {path: path.read_bytes() for path in (site.folder / "policy").rglob("*.*")}

    subprocess.run(["patch", "-p1", "-d", site.folder / "policy", "-i", download.value.path()], check=True)
    call = '{"tool": "create_parcel", "arguments": {"depot": "BER-03"}}'
    assert "ALLOW" in site.run("verify", "--bundle", "policy", "--task", "Create a parcel", call)
