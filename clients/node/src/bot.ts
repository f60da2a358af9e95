import { type GameOver, type Move, MoveKind, type Turn } from "../gen/referee";

/** Returns one of `turn.legalMoves`. proto/referee.proto describes every field. */
export function choose(turn: Turn): Move {
  const trumps = turn.trumpCard % 4;
  let best = turn.legalMoves[turn.legalMoves.length - 1];
  let lowest = Infinity;
  for (const move of turn.legalMoves) {
    if (move.kind !== MoveKind.PLAY) continue;
    if (move.cards.length !== 1) continue;
    // A card is 4 * rank + suit, and any trump costs more than any other card.
    const card = move.cards[0];
    const cost = card % 4 === trumps ? card + 100 : card;
    if (cost < lowest) {
      best = move;
      lowest = cost;
    }
  }
  return best;
}

/** Called when a game ends. Forget that game here, or learn from it. */
export function onGameOver(over: GameOver): void {
  void over;
}
