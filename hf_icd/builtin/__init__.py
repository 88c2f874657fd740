"""`load_coder`, and the coder that needs no training."""
