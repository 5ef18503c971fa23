"""The process that runs users' code. It learns all that it knows of the project by asking."""
