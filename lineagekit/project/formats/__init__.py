"""Each kind of file that a project can hold."""
