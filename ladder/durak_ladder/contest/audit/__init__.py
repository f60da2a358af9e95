"""Evidence of copies and of collusion. It gives no verdict."""
