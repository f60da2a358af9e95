"""Takes in what owners send: new versions, and changes to those that they have."""
