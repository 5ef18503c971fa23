"""What a rule may say, and what it means."""
