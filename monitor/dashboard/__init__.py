"""The pages that a running monitor serves, and what they are told."""
