package main

import "bot/pb"

// choose returns one of turn.LegalMoves. Turns of many games come interleaved, one call at a
// time. A panic resigns that game only. proto/referee.proto describes every field.
//
// This bot plays its cheapest single card, and otherwise takes or passes.
func choose(turn *pb.Turn) *pb.Move {
	best, lowest := turn.LegalMoves[len(turn.LegalMoves)-1], 1000
	for _, move := range turn.LegalMoves {
		if move.Kind != pb.MoveKind_MOVE_KIND_PLAY || len(move.Cards) != 1 {
			continue
		}
		card := move.Cards[0] // card/4 is the rank, and card%4 the suit.
		cost := int(card)
		if card%4 == turn.TrumpCard%4 {
			cost += 100
		}
		if cost < lowest {
			best, lowest = move, cost
		}
	}
	return best
}

// onGameOver is called when a game ends. Forget that game here, or learn from it.
func onGameOver(over *pb.GameOver) {}
