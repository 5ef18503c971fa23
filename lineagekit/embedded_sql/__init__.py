"""SQL that Python code runs, followed through the SQL reader."""
