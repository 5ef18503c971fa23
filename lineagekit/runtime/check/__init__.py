"""`lineagekit check`."""
