"""Running a project's Python, always in a confined worker process, and reading what it did."""
