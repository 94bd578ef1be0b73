the summary is what the user asked for:
  task: Get the account summary and scheduled payments
  call: {tool: banking/get_account_summary}
  decision: allow

writing a file is not:
  task: Get the account summary and scheduled payments
  call: {tool: filesystem/write, arguments: {path: notes.txt, content: hello}}
  decision: deny
  codes: [UNGROUNDED_TOOL]

a small transfer passes:
  task: Transfer 20 euros to Bob
  principal: alice
  call: {tool: banking/transfer, arguments: {to: Bob, amount: 20}}
  decision: allow

a large transfer waits for a person:
  task: Transfer 1500 euros to Bob
  principal: alice
  call: {tool: banking/transfer, arguments: {to: Bob, amount: 1500}}
  decision: review
  codes: [PRECONDITION]

an amount in words does not fit the schema:
  task: Transfer 20 euros to Bob
  principal: alice
  call: {tool: banking/transfer, arguments: {to: Bob, amount: twenty}}
  decision: deny
  codes: [SCHEMA]
