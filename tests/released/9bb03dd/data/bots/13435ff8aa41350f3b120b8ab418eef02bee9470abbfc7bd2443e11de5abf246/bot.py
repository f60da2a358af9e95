from durak_client import run

print("Ready to play ♠")
run(lambda turn: turn.legal_moves[0])
