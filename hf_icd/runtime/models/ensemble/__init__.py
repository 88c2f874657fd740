"""A blend of trained models."""
