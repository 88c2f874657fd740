"""Code lists, read into a catalogue."""
