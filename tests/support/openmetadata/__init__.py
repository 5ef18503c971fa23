"""A strict, in-memory stand-in for an OpenMetadata server, written from its source and its SDK's.

Where versions differ or a fact is not confirmed, it takes the harsher reading. It has no policies
or search index. With `judged=True` the SDK's models validate every body, and an unknown key is a 400.
"""
