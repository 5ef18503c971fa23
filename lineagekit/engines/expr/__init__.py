"""The expression tree that stands between a rule and every engine."""
