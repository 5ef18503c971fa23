"""Reading the text of `explain`."""
