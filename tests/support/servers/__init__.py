"""The real programs that tests start, and a web server that they script."""
