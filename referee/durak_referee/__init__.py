"""The referee: starts bots, keeps their clocks and plays one match. Internal."""
