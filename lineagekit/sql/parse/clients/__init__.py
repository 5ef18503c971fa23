"""Taking out of a script what only psql, SQL*Plus or the like understands. Each statement keeps its line."""
