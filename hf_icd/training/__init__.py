"""Training, evaluation and the recipes that build each kind of model."""
