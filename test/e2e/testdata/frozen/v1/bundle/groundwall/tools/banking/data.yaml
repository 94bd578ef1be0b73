tools:
  get_account_summary:
    aliases: [balance]
  get_card_details:
    risk: medium
    tags: [secret]
  transfer:
    aliases: [pay, wire, send money]
    effects: [external_change]
    budgets:
      - {name: daily transfers, sum: amount, limit: 5000, per: principal, window: 24h}
  email_statement:
    tags: [outbound]
