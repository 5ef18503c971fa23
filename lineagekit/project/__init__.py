"""From a folder of files to one graph."""
