"""Small tables of made-up rows that join, pass filters and meet contracts."""
