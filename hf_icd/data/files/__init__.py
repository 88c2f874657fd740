"""From bytes to rows: archives, encodings, tables and downloads. It knows nothing of notes or codes."""
