"""What traced code reads and writes."""
