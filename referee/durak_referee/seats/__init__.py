"""The kinds of seat, which are the ways in which a player's turns reach whoever answers them."""
