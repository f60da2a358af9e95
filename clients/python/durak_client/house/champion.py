"""Plays the move that a trained network values most, and solves the endgame where it can.

docs/training.md has the recipe of its weights. New weights make a new revision of the bot.
"""

from pathlib import Path

from durak_client.training import Network

NETWORK = Network.load(Path(__file__).with_suffix(".npz"))
choose = NETWORK.choose
