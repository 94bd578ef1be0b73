tools:
  list_parcels: {grounding: strict}
