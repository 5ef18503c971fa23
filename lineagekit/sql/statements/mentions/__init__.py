"""What statements name, demand and provide without moving any data."""
