matcher: embeddings
