// An MCP server behind the TypeScript SDK's own OAuth code.
//
//   protected.cjs HOST:PORT [iss]
//
// It takes only tokens that were asked for its own URL, and each refresh token
// once. GET /expire ends the access tokens, and /revoke-all the refresh tokens too.
// With "iss" it names its issuer in each answer, as in RFC 9207.
const { randomUUID } = require("node:crypto");
const express = require("express");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { InvalidGrantError, InvalidTokenError } = require("@modelcontextprotocol/sdk/server/auth/errors.js");
const { requireBearerAuth } = require("@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js");
const { createOAuthMetadata, getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } = require("@modelcontextprotocol/sdk/server/auth/router.js");

const [address, iss] = process.argv.slice(2);
const self = new URL(`http://${address}/mcp`);
const issuerUrl = new URL("/", self);
const [clients, codes, access, refresh] = [new Map(), new Map(), new Map(), new Set()];
const counts = { signIns: 0, refreshes: 0 };

function issue(client, resource) {
  if (resource?.href !== self.href) throw new InvalidGrantError(`the resource is ${resource}`);
  const tokens = { token_type: "Bearer", access_token: "access-" + randomUUID(), refresh_token: "refresh-" + randomUUID(), expires_in: 3600 };
  access.set(tokens.access_token, { clientId: client.client_id, scopes: ["tools"], expiresAt: Date.now() / 1000 + 3600 });
  refresh.add(tokens.refresh_token);
  return tokens;
}

const provider = {
  clientsStore: {
    getClient: (id) => clients.get(id),
    registerClient: (client) => clients.set(client.client_id, client).get(client.client_id),
  },
  authorize(_client, params, response) {
    const [back, code] = [new URL(params.redirectUri), randomUUID()];
    codes.set(code, params);
    back.search = new URLSearchParams({ code, ...(params.state && { state: params.state }), ...(iss && { iss: issuerUrl.href }) });
    response.redirect(back.href);
  },
  challengeForAuthorizationCode: (_client, code) => codes.get(code).codeChallenge,
  exchangeAuthorizationCode(client, code, _verifier, redirect, resource) {
    const asked = codes.get(code);
    if (redirect !== asked.redirectUri || asked.resource?.href !== self.href) throw new InvalidGrantError("the code is for another place");
    counts.signIns++;
    return issue(client, resource);
  },
  exchangeRefreshToken(client, token, _scopes, resource) {
    if (!refresh.delete(token)) throw new InvalidGrantError("the refresh token is spent");
    counts.refreshes++;
    return issue(client, resource);
  },
  verifyAccessToken(token) {
    if (!access.has(token)) throw new InvalidTokenError("the token has expired");
    return { token, ...access.get(token) };
  },
};

const app = express();
const options = { provider, issuerUrl, resourceServerUrl: self, scopesSupported: ["tools"] };
if (iss) {
  const metadata = { ...createOAuthMetadata(options), authorization_response_iss_parameter_supported: true };
  app.get("/.well-known/oauth-authorization-server", (_request, response) => response.json(metadata));
}
app.use(mcpAuthRouter(options));
app.get("/expire", (_request, response) => response.json(access.clear() ?? {}));
app.get("/revoke-all", (_request, response) => response.json(access.clear() ?? refresh.clear() ?? {}));
const bearer = requireBearerAuth({ verifier: provider, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(self) });
app.get("/mcp", (_request, response) => response.sendStatus(405));
app.post("/mcp", bearer, express.json(), async (request, response) => {
  const server = new McpServer({ name: "protected", version: "1" });
  server.registerTool("count", { description: "Count the grants." }, () => ({
    content: [{ type: "text", text: `${counts.signIns} sign-ins, ${counts.refreshes} refreshes` }],
  }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
app.listen(self.port, self.hostname);
