# The formal tier: Z3 proves each statement for every row that it could touch.
# Without Z3, every call of this tool is refused.
tools:
  query:
    risk: medium
    contract:
      sql:
        statement: sql
        read: accounts
        write: accounts
        tables:
          accounts:
            columns:
              id: integer primary key
              tenant_id: integer not null
              balance: numeric(12,2) not null
            scope: tenant_id = task.tenant
            invariants: [balance >= 0]
