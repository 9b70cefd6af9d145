"""Training: recipes, batches mixed from the light stage, losses and the loop."""
