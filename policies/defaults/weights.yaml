# From facts to probabilities. "groundwall fit --write" wrote this file: see docs/reference/accuracy.md.
weights:
  embeddings:
    action:
      agreed: 1.22
      begun: 1.82
      bias: -1.8
      loose: 0.69
      prepares: 0.9
      pull: 2.18
      rule: 0.9
      score: 4.39
      unasked: 1.5
      verb: 1.69
    choice:
      ahead: 3.72
      behind: 4.99
      bias: -1.75
      rule: 0.26
      score: 4.85
    fit:
      bias: -3.09
      score: 7.81
    read:
      begun: 1.81
      bias: -2.35
      named: 4.31
      ordered: 3.79
      reach: 3.19
      rule: 0
      score: 2.38
      unseen: 0.74
    values:
      bias: 2.15
      detail: 1.34
      misfit: 2.04
      ordered: 4.15
      passed_over: 2.54
      unseen: 3.3
  lexical:
    action:
      agreed: 1.44
      begun: 1.59
      bias: -1.34
      loose: 0.75
      prepares: 1.16
      pull: 1.18
      rule: 0.76
      score: 3.48
      unasked: 1.56
      verb: 1.6
    choice:
      ahead: 3.82
      behind: 3.43
      bias: -1.08
      rule: 0.09
      score: 3.5
    fit:
      bias: -2.02
      score: 5.79
    read:
      begun: 1.32
      bias: -1.73
      named: 4.17
      ordered: 4.01
      reach: 3.7
      rule: 0
      score: 0.94
      unseen: 1.01
    values:
      bias: 2.2
      detail: 1.37
      misfit: 2.05
      ordered: 4.26
      passed_over: 2.58
      unseen: 3.34
