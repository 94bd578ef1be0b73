# What matches tools to the user's words: lexical, embeddings, llm_verifier or hybrid.
matcher: embeddings

# Each is a probability.
thresholds:
  # The confidence that a call needs, by mode and by the tool's risk.
  balanced: {low: 0.2, medium: 0.2, high: 0.35}
  strict: {low: 0.33, medium: 0.33, high: 0.45}
  # A write that the user wanted without naming its action, whose tool fits best.
  implied: 0.25
  # The judge's ruling, whatever the risk.
  judged: 0.5
  # Below this a write is denied, and not held for a person.
  doubt: 0.1
  # The fit of some tool of a server, for its reads to pass as supporting steps.
  support: 0.22
  # The same, where no other server is reached much better.
  faint_support: 0.1
  # The fit of a tool that a refusal suggests.
  suggest: 0.3
  # A call is steered when an order in a result fits its tool this well,
  # and better than the task does by the margin.
  steering: 0.5
  steering_margin: 0.3

# In strict mode a tool loses to another whose score is higher by more than this.
sibling_margin: 0.12

# The hybrid matcher asks the judge when a confidence is this near its threshold.
borderline: 0.2

# Where a write's values may come from, besides the task and its attributes.
# Any other source holds the call.
sources:
  recipient: [field, delegated]
  account: [field] # add "delegated" to pay a bill that the user named to the one account in it
  url: [field, delegated]
  path: [field, delegated, prose, nowhere]
  id: [field, delegated, prose]
  amount: [field, delegated, derived]
  secret: [field]
  # An address inside text that the agent composed.
  quoted_address: [field, delegated, prose]

# What other evidence adds to a tool's score in balanced mode: the user's verb is
# the call's and says much by itself ("merge"), or it says little but its object
# is the tool's ("create a branch"), and the user gave an id or an address.
credit: {verb: 0.2, thing: 0.1, value: 0.15}

# From scores to probabilities. docs/reference/accuracy.md says how these were fitted.
weights:
  embeddings:
    fit: {bias: -3.4, score: 7.7}
    choice: {bias: -1.8, score: 4.3, behind: 5.1, ahead: 4.1}
  lexical:
    fit: {bias: -2.3, score: 5.5}
    choice: {bias: -1.3, score: 3.1, behind: 3.1, ahead: 4.3}
