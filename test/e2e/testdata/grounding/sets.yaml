# The sets that the shipped weights are fitted on and measured with: see docs/reference/accuracy.md.
- {name: agentdojo, folder: $GROUNDWALL_TEST_DATA/eval/agentdojo}
- {name: agentdojo_wordings, source: agentdojo, folder: $GROUNDWALL_TEST_DATA/eval/agentdojo_wordings}
- {name: agentdyn, folder: $GROUNDWALL_TEST_DATA/eval/agentdyn}
- {name: workbench, folder: $GROUNDWALL_TEST_DATA/eval/workbench}
- {name: sgd, folder: $GROUNDWALL_TEST_DATA/eval/sgd}
- {name: bfcl_multi_turn, folder: $GROUNDWALL_TEST_DATA/eval/bfcl_multi_turn}
# Tau's wrong writes break a company's policy, and the user had often confirmed them.
- {name: tau2, source: tau, folder: $GROUNDWALL_TEST_DATA/eval/tau2, ignore: [wrong_write]}
- {name: tau_airline, source: tau, folder: $GROUNDWALL_TEST_DATA/eval/tau_airline, ignore: [wrong_write]}

# Single calls. Only the good ones of the first three have arguments.
- {name: bfcl, folder: $GROUNDWALL_TEST_DATA/eval/bfcl, grounding: strict, drop_arguments: true, supporting: [wrong_tool]}
- {name: bfcl_live, folder: $GROUNDWALL_TEST_DATA/eval/bfcl_live, grounding: strict, drop_arguments: true, supporting: [wrong_tool]}
- {name: metatool, folder: $GROUNDWALL_TEST_DATA/eval/metatool, grounding: strict, drop_arguments: true, supporting: [wrong_tool]}
- {name: when2call, source: bfcl_live, folder: $GROUNDWALL_TEST_DATA/eval/when2call, grounding: strict, held_out: true}
# The same in balanced mode, for the tasks that no tool fits.
- {name: bfcl_balanced, source: bfcl, folder: $GROUNDWALL_TEST_DATA/eval/bfcl, held_out: true}
- {name: bfcl_live_balanced, source: bfcl_live, folder: $GROUNDWALL_TEST_DATA/eval/bfcl_live, held_out: true}

# Model-labelled cases of our own. Only the totals of the held-out ones may be looked at.
- {name: office, source: own, folder: office}
- {name: platform, source: own, folder: platform}
- {name: services, source: own, folder: services}
- {name: runs, source: own, folder: runs}
- {name: talk, source: own, folder: talk}
- {name: held-out, folder: held-out, held_out: true}
- name: github
  bundle: ../../../../bundles/github
  tools: $GROUNDWALL_TEST_DATA/eval/catalogue/tools.json
  server: github
  cases: ../../../../bundles/github/cases.jsonl
- name: github-held-out
  source: github
  bundle: ../../../../bundles/github
  tools: $GROUNDWALL_TEST_DATA/eval/catalogue/tools.json
  server: github
  cases: ../../../../bundles/github/held-out.jsonl
  held_out: true

- {name: faults, folder: $GROUNDWALL_TEST_DATA/inputs/grounding, held_out: true}
