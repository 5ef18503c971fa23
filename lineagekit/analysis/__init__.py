"""Questions asked of a finished graph."""
