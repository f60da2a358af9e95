"""The kinds of seat: how a player's turns reach whoever answers them."""
