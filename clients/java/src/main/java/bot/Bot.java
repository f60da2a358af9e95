package bot;

import durak.protocol.v1.GameOver;
import durak.protocol.v1.Move;
import durak.protocol.v1.MoveKind;
import durak.protocol.v1.Turn;

/** Your bot. proto/referee.proto explains all that a turn holds. */
final class Bot {
  private Bot() {}

  /** Returns one of the turn's legal moves: here the cheapest single card, or else the last. */
  static Move choose(Turn turn) {
    int trumpSuit = turn.getTrumpCardValue() % 4;
    Move best = turn.getLegalMoves(turn.getLegalMovesCount() - 1);
    int lowestCost = Integer.MAX_VALUE;
    for (Move move : turn.getLegalMovesList()) {
      if (move.getKind() == MoveKind.MOVE_KIND_PLAY && move.getCardsCount() == 1) {
        int card = move.getCardsValue(0); // card / 4 is the rank, and card % 4 the suit
        int cost = card % 4 == trumpSuit ? card + 100 : card;
        if (cost < lowestCost) {
          best = move;
          lowestCost = cost;
        }
      }
    }
    return best;
  }

  /** Called when a game ends. Forget that game here, or learn from it. */
  static void onGameOver(GameOver over) {}
}
