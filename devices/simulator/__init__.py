"""Simulated signals for demos and tests. No model is trained or scored on them."""
