"""A pretrained encoder under label attention."""
