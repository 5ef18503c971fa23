"""`lineagekit.trace()` and `lineagekit trace`."""
