"""The docs folder, and the other reports for people."""
