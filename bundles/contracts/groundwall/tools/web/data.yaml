# Web action: https to example.com and its subdomains, with no personal data or
# secrets in the URL or the body.
tools:
  fetch:
    risk: medium
    effects: [form_submission]
    contract:
      web:
        url: url
        body: body
        allow: ["https://example.com", "https://*.example.com"]
        block: [tracker.test, "*.tracker.test"]
      result:
        loaded: loaded
        urls: url
