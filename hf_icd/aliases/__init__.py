"""Keeps the import paths of earlier releases working. Nothing else in the package imports them."""
