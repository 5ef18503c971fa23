"""Rules, contracts and their results, as data."""
