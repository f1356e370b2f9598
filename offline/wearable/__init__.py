"""Training and scoring the wearable model."""
