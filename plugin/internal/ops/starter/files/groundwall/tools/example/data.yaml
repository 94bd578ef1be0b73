# yaml-language-server: $schema=../../../.schemas/tools.jsonc
tools:
  example_orders:
    aliases: [list orders]
  example_refund:
    risk: high
    aliases: [refund]
    budgets:
      - {limit: 3, per: task}
