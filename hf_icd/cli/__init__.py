"""The `hf-icd` commands. They import heavy modules when they run, so that `--help` is quick."""
