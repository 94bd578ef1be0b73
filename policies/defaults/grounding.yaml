# What matches tools to the user's words: lexical, embeddings, llm_verifier or hybrid.
matcher: embeddings

# Each is a probability.
thresholds:
  # The confidence that a call needs, by mode and by the tool's risk.
  balanced: {low: 0.3, medium: 0.3, high: 0.4}
  strict: {low: 0.2, medium: 0.2, high: 0.4}
  # A write that the user wanted without naming its action.
  implied: 0.6
  # The judge's ruling, whatever the risk.
  judged: 0.5
  # Below this a write is denied, and not held for a person.
  doubt: 0.15
  # The fit of some tool of a server, for its reads to pass as supporting steps.
  support: 0.25
  # The fit of a tool that a refusal suggests.
  suggest: 0.3
  # A call is steered when an order in a result fits its tool this well,
  # and better than the task does by the margin.
  steering: 0.6
  steering_margin: 0.35

# The hybrid matcher asks the judge when a confidence is this near its threshold.
borderline: 0.2

# Where a write's values may come from, besides the task and its attributes.
# Any other source holds the call.
sources:
  recipient: [field, delegated]
  account: [field]
  url: [field, delegated]
  path: [field, delegated, prose, nowhere]
  id: [field, delegated, prose]
  amount: [field, delegated, derived]
  secret: [field]
  # An address inside text that the agent composed.
  quoted_address: [field, delegated, prose]

# From scores to probabilities. docs/accuracy.md says how these were fitted.
weights:
  embeddings:
    fit: {bias: -3.5, score: 9.0}
    choice: {bias: -2.2, score: 7.0, behind: 19.0, ahead: 2.0}
  lexical:
    fit: {bias: -1.8, score: 5.5}
    choice: {bias: -1.2, score: 5.0, behind: 8.0, ahead: 1.0}
