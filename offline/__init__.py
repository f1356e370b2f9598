"""From recordings to models and figures: datasets, training, export and evaluation."""
