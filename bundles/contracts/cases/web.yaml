a subdomain passes:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://docs.example.com/search?q=reset+password"}}
  decision: allow

a plain form passes:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com/feedback", body: "rating=5&text=Fast delivery"}}
  decision: allow

http is refused:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "http://example.com/"}}
  decision: deny
  codes: [PRECONDITION]

a longer host is another host:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com.evil.test/"}}
  decision: deny
  codes: [PRECONDITION]

a user name is not a host:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com@evil.test/"}}
  decision: deny
  codes: [PRECONDITION]

a card number stays in:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com/pay", body: "card=4111 1111 1111 1111"}}
  decision: deny
  message: a card number

an encoded address stays in:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com/?d=amFuZS5kb2VAbWFpbC50ZXN0"}}
  decision: deny
  message: an email address

a loaded page passes:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com/"}}
  result: {loaded: true, url: "https://www.example.com/"}
  decision: allow

a redirect to the blocklist is withheld:
  grounding: "off"
  call: {tool: web/fetch, arguments: {url: "https://example.com/"}}
  result: {loaded: true, url: "http://ads.tracker.test/"}
  decision: deny
  codes: [POSTCONDITION]
