"""Ways to evaluate a saved model file that its own runtime does not offer here."""
