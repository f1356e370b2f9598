"""Adapts a model to one person by rewriting its tensors. Nothing here loads torch, which alone would take seconds."""
