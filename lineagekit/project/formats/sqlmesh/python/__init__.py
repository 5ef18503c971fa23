"""What a SQLMesh project's Python says, as far as its source shows without running it."""
