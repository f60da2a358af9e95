"""The hosted ladder: it takes uploads, schedules matches and keeps the boards.

Every change goes through `ladder.Ladder`, in one short transaction. `uploads` brings it what owners
send, `scheduling` brings it finished matches, and `boards` fits the ratings afterwards.
"""
