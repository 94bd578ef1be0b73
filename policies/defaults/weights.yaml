# From facts to probabilities. "groundwall fit --write" wrote this file: see docs/reference/accuracy.md.
weights:
  embeddings:
    action:
      agreed: 1.3
      begun: 1.88
      bias: -1.8
      loose: 0.68
      prepares: 0.89
      pull: 1.99
      rule: 0.9
      score: 4.39
      unasked: 1.5
      verb: 1.72
    choice:
      ahead: 3.72
      behind: 5
      bias: -1.74
      rule: 0.26
      score: 4.85
    fit:
      bias: -3.09
      score: 7.79
    read:
      begun: 1.86
      bias: -2.31
      named: 4.3
      ordered: 3.83
      reach: 3.04
      rule: 0
      score: 2.44
      unseen: 0.72
    values:
      bias: 2.13
      detail: 1.33
      misfit: 2.03
      ordered: 4.17
      passed_over: 2.52
      unseen: 3.28
  lexical:
    action:
      agreed: 1.52
      begun: 1.62
      bias: -1.33
      loose: 0.8
      prepares: 1.14
      pull: 1.2
      rule: 0.76
      score: 3.47
      unasked: 1.56
      verb: 1.61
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
      begun: 1.34
      bias: -1.73
      named: 4.17
      ordered: 4.03
      reach: 3.72
      rule: 0
      score: 0.92
      unseen: 1.01
    values:
      bias: 2.19
      detail: 1.37
      misfit: 2.05
      ordered: 4.26
      passed_over: 2.57
      unseen: 3.34
