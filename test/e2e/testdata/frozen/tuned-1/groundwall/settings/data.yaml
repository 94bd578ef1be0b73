thresholds:
  tools: {shop/create_note: 0.99}

exceptions:
  shop/create_note: {waive: [only_looks]}
  shop/list_parcels: {waive: [outdone]}
  shop/create_parcel:
    arguments:
      weight: {waive: [other_value]}
  shop/send_label:
    waive: [unasked]
    arguments:
      to: {usual: [desk@example.com], from: [shop/list_depots]}

# From facts to probabilities. "groundwall fit --write" wrote this file: see docs/reference/accuracy.md.
weights:
  embeddings:
    action:
      agreed: 0
      begun: 0
      bias: -0.19
      loose: 0
      prepares: 0
      pull: 1.17
      rule: 0.61
      score: 0
      unasked: 1.12
      verb: 2.62
    choice:
      ahead: 0.65
      behind: 0
      bias: 0
      rule: 0.71
      score: 0
    fit:
      bias: 0.04
      score: 0
    read:
      begun: 0
      bias: 0.65
      named: 2.39
      ordered: 2.11
      reach: 1.28
      rule: 0.67
      score: 2.93
      unseen: 1.96
    values:
      bias: 1.58
      detail: 0
      misfit: 2.22
      ordered: 3.87
      passed_over: 1.99
      unseen: 2.34
  lexical:
    action:
      agreed: 0
      begun: 0
      bias: -0.26
      loose: 0
      prepares: 0
      pull: 1.25
      rule: 0.62
      score: 0.22
      unasked: 1.11
      verb: 2.63
    choice:
      ahead: 0
      behind: 0.9
      bias: 0.04
      rule: 0.86
      score: 0.25
    fit:
      bias: -0.07
      score: 0.43
    read:
      begun: 0
      bias: 1.18
      named: 2.38
      ordered: 2.26
      reach: 0.73
      rule: 0.68
      score: 2.01
      unseen: 2.02
    values:
      bias: 1.57
      detail: 0
      misfit: 2.22
      ordered: 3.85
      passed_over: 1.99
      unseen: 2.32
