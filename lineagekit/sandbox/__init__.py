"""Running users' code where it can do no harm."""
