"""Going through a script: its control flow and its variables."""
