"""Reading the SQL of a model or a snapshot, with all that dbt does around it."""
