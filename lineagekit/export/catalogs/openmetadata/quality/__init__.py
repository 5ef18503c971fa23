"""Rules, contracts, results and tags in OpenMetadata."""
