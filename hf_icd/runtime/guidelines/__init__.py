"""The guidelines stage, and the rules of the Official Guidelines: one file a rule."""
