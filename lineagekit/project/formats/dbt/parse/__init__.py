"""Getting a manifest that matches the files: the one that is there, or one from `dbt parse`."""
