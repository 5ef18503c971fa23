"""Taking passwords, keys and tokens out of text before it is stored or shown."""
