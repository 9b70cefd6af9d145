"""Batches and losses for the light estimator."""
