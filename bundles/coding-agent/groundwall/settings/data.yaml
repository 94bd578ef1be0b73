# A hook runs at every step, and must not wait for a model to load.
matcher: lexical

# The developer is their own approver, so the agent's prompt settles a review.
user_confirms: any
