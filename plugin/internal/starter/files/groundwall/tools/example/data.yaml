# yaml-language-server: $schema=../../../.schemas/tools.json
tools:
  example_orders:
    aliases: [list orders]
  example_refund:
    risk: high
    aliases: [refund]
    budgets:
      - {limit: 3, per: task}
