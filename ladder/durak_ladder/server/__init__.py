"""The process of `durak serve`, which opens both ports and runs the ladder behind them.

One event loop, in a thread of its own, serves the gRPC port and the website. Everything that a
client can hold open has a cap and a deadline. At a cap the idlest holder gives way to the newcomer,
so a class behind one address is still served during a flood from that address. Whatever a client
can make the server log at will goes to the logger `ladder.visitors`, which is rationed.
"""
