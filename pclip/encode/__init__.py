"""Images and prompts to embeddings: model loading, the two towers, the cache and the bundle."""
