# The client cannot say what its user asked for, so a call is judged by what the agent has read.
connection_history: true
thresholds:
  tools:
    shop/create_parcel: 0.2
