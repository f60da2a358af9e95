"""Looks for evidence of copied bots and of collusion. It gives no verdict."""
