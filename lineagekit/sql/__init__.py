"""The SQL reader."""
