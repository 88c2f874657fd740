"""Users' notes and their codes, from rows and files."""
