"""Testing a graph by running its steps on generated tables, with one input column changed at a time."""
