"""The folder from which `evaluate.load` takes `IcdAtK`."""
