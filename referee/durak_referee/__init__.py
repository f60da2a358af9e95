"""The referee starts bots, keeps their clocks and plays one match. Nothing in it is public.

`match.play_match` sends a `MatchSpec` to a `worker` process, which calls `leg.play_leg` for each
rotation of the seats. There the dealer of `play` gives turns to the `seats`, which reach the bots
that `running` has started, in the bytes of `wire`.
"""
