"""All that travels with a checkpoint. Its modules import each other in the one form that `hub.bundle` can follow."""
