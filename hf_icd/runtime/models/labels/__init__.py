"""What the models of a fixed label set share: tokens, label attention and losses."""
