"""What a loop recorded, and views of it. Nothing here decides an order."""
