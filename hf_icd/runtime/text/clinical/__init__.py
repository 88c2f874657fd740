"""Reading a clinical note as a coder does: its sections, its problem lines, and the status of each word."""
