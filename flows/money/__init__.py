"""What a study will cost, and how much of it to buy."""
