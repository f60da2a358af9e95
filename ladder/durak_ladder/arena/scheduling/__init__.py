"""Decides which matches a ladder plays, plays them, and stores what comes back.

The `runner` is the loop. It asks the `dispatcher` to fill the free `slots`. The dispatcher asks
`shares` which owners have time left, and the `scheduler` which line-up of their bots tells most.
`judging` decides whether an upload has passed its qualifying games. `challenges` plays beside them.
"""
