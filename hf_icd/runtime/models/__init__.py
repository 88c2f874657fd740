"""One folder for each kind of model, and `labels` for what the fixed-label kinds share."""
