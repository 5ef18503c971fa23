"""SQL that sqlglot refuses or misreads, and what it is given instead. Each workaround is one entry."""
