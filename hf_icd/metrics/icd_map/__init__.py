"""The folder from which `evaluate.load` takes `IcdMap`."""
