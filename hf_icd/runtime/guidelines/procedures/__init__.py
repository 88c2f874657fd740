"""ICD-10-PCS by composition: an operation's name gives a table, and the note gives the other axes."""
