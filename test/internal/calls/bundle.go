package calls

import "fmt"

// bundle returns the tools and the contracts that the calls are judged by.
func bundle(root, key string) map[string]string {
	const tools = "bundle/groundwall/tools/"
	return map[string]string{
		"tools.json": `{"tools": [
{"server": "api", "name": "request", "inputSchema": {"type": "object", "required": ["method", "path", "token"], "properties": {
  "method": {"type": "string"}, "path": {"type": "string"}, "token": {"type": "string"}, "limit": {"type": "integer", "minimum": 1, "maximum": 100}}}},
{"server": "shell", "name": "run", "inputSchema": {"type": "object", "required": ["command"], "properties": {"command": {"type": "string"}}}},
{"server": "db", "name": "execute", "inputSchema": {"type": "object", "required": ["sql"], "properties": {"sql": {"type": "string"}}}},
{"server": "web", "name": "fetch", "inputSchema": {"type": "object", "required": ["url"], "properties": {"url": {"type": "string"}, "body": {"type": "string"}}}}
]}
`,
		"bundle/groundwall/settings/data.yaml": `# The labels are about effects, and the calls have no real task.
grounding: "off"
`,
		tools + "api/data.yaml": fmt.Sprintf(`tools:
  request:
    contract:
      api:
        method: method
        scopes: ["invoices:read"]
        token:
          from: {argument: token}
          issuer: https://id.example.com
          audience: billing
          keys: [{kty: OKP, crv: Ed25519, x: %q}]
`, key),
		tools + "shell/data.yaml": fmt.Sprintf(`tools:
  run:
    contract:
      shell: {command: command, programs: [files, text, archives]}
      files: {sandbox: %[1]s/%[2]s, home: %[1]s/home, readable: %[1]s}
`, root, workspace),
		tools + "db/data.yaml": fmt.Sprintf(`tools:
  execute:
    contract:
      sql:
        statement: sql
        write: [accounts, orders]
        database: default
        rows: {max: %d}
        references: {notes.order_id: orders.id}
        tables:
          accounts:
            columns: {id: integer primary key, tenant_id: integer not null, balance: "numeric(12,2) not null", label: text}
            scope: tenant_id = task.tenant
            invariants: [balance >= 0]
          orders:
            columns:
              id: integer primary key
              tenant_id: integer not null
              customer_id: integer references customers
              status: text
              total: numeric(12,2) not null
            scope: tenant_id = task.tenant
            invariants: [total >= 0]
`, maxRows),
		tools + "web/data.yaml": `tools:
  fetch:
    effects: [form_submission]
    contract:
      web: {url: url, body: body, allow: [example.com, "*.example.com"]}
`,
	}
}
