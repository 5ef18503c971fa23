"""Where a Python value in the user's code may come from.

Polars' own objects are followed as they are made. A number, a string or a list carries no note, so it is
followed backwards through the syntax trees of the user's files, to the places at which data really left
Polars, and to the environment and the clock. Nothing here knows Polars' objects, only the text of its calls.
"""
