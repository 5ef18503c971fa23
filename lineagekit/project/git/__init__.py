"""The sides of a diff: finding them in git, building them, and naming what could not be compared."""
