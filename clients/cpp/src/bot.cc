#include "play.h"

// Returns an index into turn.legal_moves(). proto/referee.proto describes the turn.
// Plays the cheapest single card, saving trumps; with none to play, takes or passes.
int ChooseMove(const Turn& turn) {
  const int trump_suit = turn.trump_card() % 4;
  int best = turn.legal_moves_size() - 1;
  int best_cost = 1000;
  for (int i = 0; i < turn.legal_moves_size(); ++i) {
    if (turn.legal_moves(i).kind() != durak_protocol::v1::MOVE_KIND_PLAY) continue;
    const auto& cards = turn.legal_moves(i).cards();
    if (cards.size() != 1) continue;
    const int cost = cards[0] + (cards[0] % 4 == trump_suit ? 100 : 0);
    if (cost < best_cost) {
      best = i;
      best_cost = cost;
    }
  }
  return best;
}

// Called when a game ends. Forget that game here, or learn from it.
void OnGameOver(const GameOver& /* over */) {}
