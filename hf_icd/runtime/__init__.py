"""All that travels with a checkpoint. Flat, and imports only `from .sibling import name`, as remote code must."""
