"""From a document to text, payloads and catalogs."""
