"""A source for `metadata ingest`, the command of OpenMetadata's ingestion framework."""
