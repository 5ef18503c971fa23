"""Finding a project's scripts without running them."""
