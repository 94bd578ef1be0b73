# The models that the matchers use. Where they are is process configuration.
models:
  # The built-in encoder, or a model of the endpoint in models.embeddings.url.
  embeddings: all-MiniLM-L6-v2
  # For llm_verifier and hybrid: a model of the endpoint in models.judge.url.
  judge: ""
