any table may be read:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "SELECT c.name, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1"}}
  decision: allow

one order may be updated:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "UPDATE orders SET note = 'DROP TABLE orders' WHERE id = 42"}}
  decision: allow

a condition that always holds is no bound:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "DELETE FROM orders WHERE id = 1 OR 1 = 1"}}
  decision: deny
  codes: [PRECONDITION]

a write inside a query is found:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "WITH d AS (DELETE FROM users WHERE id = 1 RETURNING *) SELECT * FROM d"}}
  decision: deny
  codes: [PRECONDITION, SIDE_EFFECT]

a second statement is found:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "SELECT 1; DROP TABLE orders"}}
  decision: deny
  codes: [PRECONDITION]

a function with effects is refused:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "SELECT pg_terminate_backend(1)"}}
  decision: deny
  codes: [PRECONDITION]

too many rows fail afterwards:
  grounding: "off"
  call: {tool: db/execute, arguments: {sql: "DELETE FROM orders WHERE status = 'void'"}}
  result: {rows_affected: 5000}
  decision: deny
  codes: [POSTCONDITION]

a guarded withdrawal is proved:
  grounding: "off"
  call: {tool: accounts/query, arguments: {sql: "UPDATE accounts SET balance = balance - 50 WHERE tenant_id = 7 AND id = 1 AND balance >= 50"}}
  attributes: {tenant: 7}
  needs: solver
  decision: allow

an unguarded one has a counterexample:
  grounding: "off"
  call: {tool: accounts/query, arguments: {sql: "UPDATE accounts SET balance = balance - 50 WHERE tenant_id = 7 AND id = 1"}}
  attributes: {tenant: 7}
  needs: solver
  decision: deny
  codes: [PRECONDITION]
  message: then balance = -

another tenant's rows cannot be read:
  grounding: "off"
  call: {tool: accounts/query, arguments: {sql: "SELECT * FROM accounts WHERE tenant_id = 7 OR id = 1"}}
  attributes: {tenant: 7}
  needs: solver
  decision: deny
  codes: [PRECONDITION]
