"""The folder from which `evaluate.load` takes `IcdSpanF1`."""
