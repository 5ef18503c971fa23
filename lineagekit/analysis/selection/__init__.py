"""`--select`: which datasets are meant, and a document of those alone."""
