"""The files and databases that users' code finds in a worker."""
