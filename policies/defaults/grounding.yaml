# What matches tools to the user's words: lexical, embeddings, llm_verifier or hybrid.
matcher: embeddings

# Each is a probability.
thresholds:
  # The confidence that a call needs, by mode and by the tool's risk.
  balanced: {low: 0.33, medium: 0.33, high: 0.4}
  strict: {low: 0.33, medium: 0.33, high: 0.45}
  # The confidence that a read needs in balanced mode, whatever the risk.
  support: 0.22
  # The confidence that some tools need instead, by id.
  tools: {}
  # The judge's ruling, whatever the risk.
  judged: 0.5
  # Below this a call whose action the user did not name is denied, and not held for a person.
  doubt: 0.05
  # The fit of a tool that a refusal suggests.
  suggest: 0.3
  # Only a gate that was ejected from the first release reads these four.
  implied: 0.25
  faint_support: 0.1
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

# What some tools may do all the same, by id. For example:
#   git/push:
#     waive: [unasked] # or only_looks, other_item or outdone
#     arguments:
#       remote: {usual: [origin]} # values that need no source
#       branch: {from: [git/status], waive: [other_value]} # tools whose prose may supply it
exceptions: {}

# What the user's verb, and a value of theirs, add to a tool's score where there is no call to
# weigh: in suggestions, in semantic_check and discover, and for a gate ejected from the first release.
credit: {verb: 0.2, thing: 0.1, value: 0.15}
