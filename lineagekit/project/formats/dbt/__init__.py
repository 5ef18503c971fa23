"""Reading a dbt project."""
