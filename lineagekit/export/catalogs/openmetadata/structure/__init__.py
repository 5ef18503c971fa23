"""Making the tables and containers that lineagekit created follow their models."""
