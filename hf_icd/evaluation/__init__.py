"""Measuring a model on coded notes."""
