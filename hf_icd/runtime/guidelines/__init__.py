"""The guidelines stage: look up, specify, apply the rules, decide and sequence, as a coder does."""
