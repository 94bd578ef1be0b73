# The judge is the chat model in models.judge. "groundwall init --judge" turns it on.
# Without "enabled", the matchers hybrid and llm_verifier ask it only about the choice of action.
judge:
  # Ask about each write that is not plainly grounded, and each read that would be stopped.
  enabled: false
  # A write is plainly grounded if no rule speaks against it, and it has this confidence.
  plain: 0.9
  # The rules whose holds stay with a person whatever the judge says, by the tool's risk.
  keeps:
    low: []
    medium: [ambiguous, planted]
    high: [ambiguous, planted, dictated, untrusted]
