# The models that the matchers use. Where they are is process configuration.
models:
  # The built-in encoder, or a model of the endpoint in models.embeddings.url.
  embeddings: all-MiniLM-L6-v2
  # A model of the endpoint in models.judge.url, or without one of the gateway's provider.
  # "same" is the one that a request through the gateway asks for.
  judge: ""
