"""Code systems, their catalogues and their trees."""
