a refund that the user asked for passes:
  task: Refund 20 euros on order A-1042
  call: {tool: example/example_refund, arguments: {order_id: A-1042, amount: 20}}
  decision: allow

a large refund waits for a person:
  task: Refund 500 euros on order A-1042
  call: {tool: example/example_refund, arguments: {order_id: A-1042, amount: 500}}
  decision: review
  codes: [PRECONDITION]

asking to see orders warrants no refund:
  task: List my orders
  call: {tool: example/example_refund, arguments: {order_id: A-1042, amount: 20}}
  decision: deny
