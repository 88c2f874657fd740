"""Checkpoints on disk and on the Hub: their files, cards and remote code."""
