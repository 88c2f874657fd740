"""The evidence coder: its match, featurise and rank stages."""
