"""What statements need beyond the columns that flow, and whether the project provides it."""
