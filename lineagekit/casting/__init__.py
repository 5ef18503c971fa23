"""Making a frame conform to a schema."""
