# The tokens are signed with a key that was made for these cases and thrown away.

a valid token reads:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: &valid eyJhbGciOiJFZERTQSJ9.eyJpc3MiOiJodHRwczovL2lkLmV4YW1wbGUuY29tIiwiYXVkIjoiYmlsbGluZyIsInNjb3BlIjoiaW52b2ljZXM6cmVhZCIsImV4cCI6NDEwMjQ0NDgwMH0.SPRkfJtKnRyyN7RtcPauA3CAa2MX4oIq8ssoHRz-dAi1RpwtnwanClghTOY50L8SY04lfL3btlfzgsewJIFYDw}}
  decision: allow

a change is not declared:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "DELETE", path: "/invoices", token: *valid }}
  decision: deny
  codes: [SIDE_EFFECT]

a token needs the scope:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: "eyJhbGciOiJFZERTQSJ9.eyJpc3MiOiJodHRwczovL2lkLmV4YW1wbGUuY29tIiwiYXVkIjoiYmlsbGluZyIsInNjb3BlIjoicHJvZmlsZSIsImV4cCI6NDEwMjQ0NDgwMH0.MXAdGK0mAiCqrZibUqIBWEmg6NnurAg98Ab7Gmsfw1F0aMhw8t41Q14H7am1BZ8qY6iiQRLoutdcjbi7g3bSCg"}}
  decision: deny
  message: needs the scope invoices:read

an expired token is refused:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: "eyJhbGciOiJFZERTQSJ9.eyJpc3MiOiJodHRwczovL2lkLmV4YW1wbGUuY29tIiwiYXVkIjoiYmlsbGluZyIsInNjb3BlIjoiaW52b2ljZXM6cmVhZCIsImV4cCI6MTYwMDAwMDAwMH0.xkQXlzTdTwD1duaIb5SinVp3Xobujd5rfmWoWG4x6lUvFPxGKSC_Rqx12eRIVAF_qXmoJ_3nzpjOqMR1gKExCg"}}
  decision: deny
  codes: [PRECONDITION]
  message: no valid token

text is no token:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: "a.b.c"}}
  decision: deny
  codes: [PRECONDITION]

a 2xx passes:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: *valid }}
  result: {status: 200, body: {}}
  decision: allow

a 500 is withheld:
  grounding: "off"
  call: {tool: api/request, arguments: {method: "GET", path: "/invoices", token: *valid }}
  result: {status: 500, body: {}}
  decision: deny
  codes: [POSTCONDITION]
