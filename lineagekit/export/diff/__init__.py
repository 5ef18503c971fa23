"""A diff for a terminal or a pull request."""
