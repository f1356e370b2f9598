"""Training and scoring the EEG model."""
