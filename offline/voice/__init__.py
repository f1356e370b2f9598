"""Training and scoring the voice model."""
