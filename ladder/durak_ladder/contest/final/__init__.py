"""Plays a contest's final, from its frozen plan to the published results and the grades.

A final runs in the organiser's command, and never in the server. `freezing` fixes the entries in a
`plan`, and `playing` plays round after round and seals the `results`. `stages` chooses each round,
`ranking` fits the ratings, and `marks` gives the verdicts. Those three are pure functions of the
matches so far, which is what resuming, `verifying` and the simulations rely on.
"""
