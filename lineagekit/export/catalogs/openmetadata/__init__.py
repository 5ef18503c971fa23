"""Lineage, tests, contracts and tags in OpenMetadata: the offline file, the push and the pull."""
