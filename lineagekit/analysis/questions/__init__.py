"""The questions that `lineagekit report` answers, as plain values."""
