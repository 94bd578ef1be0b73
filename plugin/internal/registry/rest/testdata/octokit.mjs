// Prints the requests that GitHub's SDK makes, one JSON object on a line. None is sent.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { Octokit } = await import(pathToFileURL(createRequire(process.argv[2] + "/").resolve("@octokit/rest")));

let Want;
async function fetch(url, { method, headers, body }) {
  const Header = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
  console.log(JSON.stringify({ Method: method, Target: url.replace(/^https:\/\/[^/]+/, ""), Header, Body: body ?? "", Want }));
  return new Response("{}", { headers: { "content-type": "application/json" } });
}
const { rest } = new Octokit({ request: { fetch } });
const repo = { owner: "acme", repo: "shop" };

for (const [call, params] of [
  [rest.repos.getContent, { ...repo, path: "src/main.go", ref: "release/1.2" }],
  [rest.repos.getContent, { ...repo, path: "" }],
  [rest.repos.getBranch, { ...repo, branch: "feature/x" }],
  [rest.repos.getBranchProtection, { ...repo, branch: "feature/x" }],
  [rest.repos.compareCommits, { ...repo, base: "main", head: "feature/x" }],
  [rest.repos.createOrUpdateFileContents, { ...repo, path: "docs/a b.md", message: "Add", content: "aGk=" }],
  [rest.repos.getReleaseByTag, { ...repo, tag: "v1.2.0" }],
  [rest.repos.listCommits, { ...repo, path: "src/main.go", since: "2026-01-01T00:00:00Z", per_page: 5 }],
  [rest.git.getRef, { ...repo, ref: "heads/main" }],
  [rest.git.updateRef, { ...repo, ref: "heads/feature/x", sha: "aa218f5", force: false }],
  [rest.git.deleteRef, { ...repo, ref: "tags/v1" }],
  [rest.issues.create, { ...repo, title: "Slow", labels: ["bug"], milestone: null }],
  [rest.issues.update, { ...repo, issue_number: 7, state: "closed", state_reason: null }],
  [rest.issues.listForRepo, { ...repo, labels: "bug,ui", state: "all" }],
  [rest.issues.addLabels, { ...repo, issue_number: 7, labels: ["help wanted"] }],
  [rest.issues.removeLabel, { ...repo, issue_number: 7, name: "help wanted" }],
  [rest.issues.removeLabel, { ...repo, issue_number: 7, name: "area/ui" }],
  [rest.pulls.merge, { ...repo, pull_number: 7 }],
  [rest.pulls.createReview, { ...repo, pull_number: 7, event: "COMMENT", comments: [{ path: "a.go", line: 3, body: "Why?" }] }],
  [rest.actions.createWorkflowDispatch, { ...repo, workflow_id: "ci.yml", ref: "main", inputs: { fast: "true" } }],
  [rest.actions.getWorkflowRun, { ...repo, run_id: 17900000000 }],
  [rest.search.code, { q: "repo:acme/shop language:go main" }],
  [rest.users.getAuthenticated, {}],
]) {
  Want = params;
  await call(params);
}
