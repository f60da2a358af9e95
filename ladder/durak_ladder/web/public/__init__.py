"""The pages and the API that anybody can read: standings, bots, matches and the final."""
