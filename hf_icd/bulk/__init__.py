"""Coding many notes: streaming, resuming and sharing the work between processes."""
