# From facts to probabilities. "groundwall fit --write" wrote this file: see docs/reference/accuracy.md.
weights:
  embeddings:
    action:
      agreed: 1.24
      begun: 1.95
      bias: -1.87
      lifted: 0.98
      loose: 0.64
      prepares: 0.86
      pull: 1.99
      repeat: 0.65
      rule: 0.93
      score: 4.41
      unasked: 1.82
      verb: 1.71
      work: 0.43
    choice:
      ahead: 3.72
      behind: 4.99
      bias: -1.75
      rule: 0.25
      score: 4.85
    fit:
      bias: -3.09
      score: 7.81
    read:
      begun: 1.81
      beyond: 0.46
      bias: -2.33
      named: 4.35
      ordered: 3.78
      reach: 3.14
      rule: 0
      score: 2.39
      unseen: 0.73
    values:
      bias: 2.16
      detail: 1.39
      misfit: 2.04
      ordered: 4.06
      passed_over: 2.55
      unseen: 3.27
  lexical:
    action:
      agreed: 1.45
      begun: 1.68
      bias: -1.4
      lifted: 0.7
      loose: 0.67
      prepares: 1.12
      pull: 1.07
      repeat: 1.51
      rule: 0.76
      score: 3.47
      unasked: 1.81
      verb: 1.54
      work: 0.49
    choice:
      ahead: 3.82
      behind: 3.43
      bias: -1.08
      rule: 0.06
      score: 3.5
    fit:
      bias: -2.02
      score: 5.79
    read:
      begun: 1.32
      beyond: 0.2
      bias: -1.72
      named: 4.19
      ordered: 4.01
      reach: 3.69
      rule: 0
      score: 0.94
      unseen: 1
    values:
      bias: 2.25
      detail: 1.45
      misfit: 2.08
      ordered: 4.24
      passed_over: 2.62
      unseen: 3.35
