grounding: "off"
tools:
  pay:
    budgets: [{per: task, limit: 10}]
  refund:
    budgets: [{per: all, limit: 3}]
