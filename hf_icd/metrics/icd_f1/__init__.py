"""The folder from which `evaluate.load` takes `IcdF1`."""
