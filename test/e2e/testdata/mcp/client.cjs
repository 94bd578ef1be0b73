// Drives the official TypeScript client as client.py does the Python one.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { CreateMessageRequestSchema, ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

const script = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const timeout = 120_000;

// A user who agrees on every sign-in page.
const kept = {};
const user = {
  redirectUrl: "http://127.0.0.1:1/callback",
  clientMetadata: { redirect_uris: ["http://127.0.0.1:1/callback"], grant_types: ["authorization_code", "refresh_token"] },
  clientInformation: () => kept.registration,
  saveClientInformation: (registration) => (kept.registration = registration),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => (kept.verifier = verifier),
  async redirectToAuthorization(page) {
    while (!String(page).startsWith(this.redirectUrl)) {
      page = new URL((await fetch(page, { redirect: "manual" })).headers.get("location"));
    }
    kept.code = page.searchParams.get("code");
  },
};

async function connect() {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, ...(script.Approve && { elicitation: {} }) } });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "scripted",
    content: { type: "text", text: "sampled by the client" },
  }));
  if (script.Approve) {
    client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve: true } }));
  }
  const transport = script.URL
    ? new StreamableHTTPClientTransport(new URL(script.URL), {
        requestInit: { headers: script.Header ?? {} },
        authProvider: script.SignIn ? user : undefined,
      })
    : new StdioClientTransport({ command: script.Command[0], args: script.Command.slice(1), env: process.env });
  try {
    await client.connect(transport, { timeout });
  } catch (error) {
    if (!(error instanceof UnauthorizedError) || kept.tokens) throw error;
    await transport.finishAuth(kept.code);
    return connect();
  }
  return client;
}

async function take(client, step) {
  if (step.Before) await fetch(step.Before);
  if (!step.Tool) {
    return { Text: (await client.listTools(undefined, { timeout })).tools.map((tool) => tool.name).join(" ") };
  }
  const outcome = { Progress: 0 };
  const cancel = new AbortController();
  const onprogress = () => {
    outcome.Progress++;
    if (step.Cancel) cancel.abort();
  };
  try {
    const call = { name: step.Tool, arguments: step.Arguments ?? {}, _meta: step.Meta ?? {} };
    const result = await client.callTool(call, undefined, { timeout, onprogress, signal: cancel.signal });
    return { ...outcome, IsError: result.isError, Text: result.content.map((part) => part.text ?? "").join("") };
  } catch (error) {
    if (!cancel.signal.aborted) throw error;
    return { ...outcome, Cancelled: true };
  }
}

async function main() {
  const client = await connect();
  const outcomes = [];
  for (const step of script.Steps) outcomes.push(await take(client, step));
  console.log(JSON.stringify(outcomes));
  await client.close();
}

main();
