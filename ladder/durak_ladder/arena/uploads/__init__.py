"""Takes in what owners send: new versions, and changes to those that they have.

A team's entry must not depend on the server's load. So `intake` stamps a request and puts it in the
inbox as soon as its last byte arrives, and waits for no lock on the way. Later `clerk` carries it
out. Only the process that holds the server's lock empties the inbox, one request of each owner at a
time. A crash can make it repeat the latest request, which changes nothing.
"""
