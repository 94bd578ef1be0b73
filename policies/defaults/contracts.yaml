# How far calls are verified: schema, semantic, formal or combined.
strategy: combined
