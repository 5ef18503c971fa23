"""The statements that define tables, change their rows or copy files."""
