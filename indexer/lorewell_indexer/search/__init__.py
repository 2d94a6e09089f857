"""Text analysis, the keyword index, embeddings and ranking."""
