"""What the service refuses, with a 413 or a 422."""

from datetime import timedelta

from lineagekit.model.io.files import MEGABYTE

DOCUMENT_BYTES = 128 * MEGABYTE
RUN_BYTES = 16 * MEGABYTE
SQL_BYTES = 4 * MEGABYTE
"""The request that holds the SQL and its schema."""
SQL_CHARACTERS = 1_000_000
FORM_BYTES = 4096

PAGE_SIZE = 1000
NAME_CHARACTERS = 500
LARGEST_NUMBER = 2**31 - 1
PROJECT_CHARACTERS = 100
PROJECT_PATTERN = r"^[^/\x00-\x1f\x7f]+$"

FLOWS = 200
RECORDED_CHECKS = 5000
CLOCK_SKEW = timedelta(minutes=5)
"""How far ahead of the service a run may be dated."""
