"""What every kind of model shares: the interface, the base config and model, errors, and selection."""
