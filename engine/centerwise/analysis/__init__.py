"""A specification in, results and their provenance out."""
