// Every page works without this script. It only fetches pages that the server
// has rendered, and moves their parts into the one that is shown.

const byId = (id) => document.getElementById(id);

async function load(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// keepLive replaces the part #live for as long as that asks for it.
async function keepLive() {
  while (byId("live")?.dataset.every) {
    await new Promise((resolve) => setTimeout(resolve, Number(byId("live").dataset.every)));
    const page = await load(location.href).catch(() => null);
    const fresh = page?.getElementById("live");
    byId("stale").hidden = Boolean(fresh);
    if (!fresh || fresh.isEqualNode(byId("live"))) continue;
    const focused = document.activeElement.id;
    byId("live").replaceWith(fresh);
    document.title = page.title;
    if (focused) byId(focused)?.focus({ preventScroll: true });
  }
}

// searchOn adds the next stretches of the ledger, until a page's worth is found.
async function searchOn() {
  const link = () => byId("more")?.querySelector("a[data-unfinished]");
  while (link() && byId("steps").children.length < 50) {
    const page = await load(link().href);
    byId("steps").append(...page.getElementById("steps").children);
    byId("more").replaceChildren(...page.getElementById("more").childNodes);
  }
  if (link()) byId("more").replaceChildren(link());
}

await Promise.all([keepLive(), searchOn()]).catch(() => {
  byId("stale").hidden = false;
});
