"""Corpora and code lists, read into one record schema."""
