"""The catalog, the keyword index and the vectors, kept in step with their sources."""
