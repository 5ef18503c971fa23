"""What runs users' code, or joins many parts."""
