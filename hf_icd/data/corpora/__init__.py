"""Notes split for training, with their catalogue: CodiEsp's or a user's own."""
