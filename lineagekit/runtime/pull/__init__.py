"""`pull files` and `pull database`: the schemas of sources, from where the data is."""
