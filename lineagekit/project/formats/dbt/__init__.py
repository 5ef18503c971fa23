"""Reading what dbt compiled."""
