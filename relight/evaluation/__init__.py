"""Measures a model against pictures whose true relit version is known."""
