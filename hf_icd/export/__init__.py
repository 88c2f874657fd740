"""Output formats, model cards and Hub upload."""
