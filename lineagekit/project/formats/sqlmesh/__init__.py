"""SQLMesh projects, read from their files. Neither SQLMesh nor the project's Python is run."""
