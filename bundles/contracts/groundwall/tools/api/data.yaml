# API call: a valid token with the right scope, 60 calls a minute, and no changes.
tools:
  request:
    risk: medium
    effects: [] # with external_change, POST and the like would pass
    budgets:
      - {limit: 60, per: tool, window: 1m}
    contract:
      api:
        method: method
        scopes: ["invoices:read"]
        token:
          from: {argument: token}
          issuer: https://id.example.com
          audience: billing
          keys:
            - {kty: OKP, crv: Ed25519, x: OlQVj5OfoaAR3s02sJ-LBmW3_OK66GXBLKvyZ7QZfHk}
      result:
        status: status
        schema: {type: object, required: [body], properties: {body: {type: object}}}
