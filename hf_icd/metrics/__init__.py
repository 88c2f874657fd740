"""Metrics as plain functions and as `evaluate` modules."""
