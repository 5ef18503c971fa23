"""The step under test, in each language, made ready to run many times on generated tables."""
