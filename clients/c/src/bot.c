// Your bot. Standard output is for answers alone, so log with fprintf(stderr, ...).
#include "play.h"

// Plays the cheapest single card, saving trumps; with none to play, takes or passes.
int choose(const Turn* turn) {
  int trump_suit = turn->view.seen.trump_card % 4;
  int best = turn->move_count - 1, best_cost = 1000;
  for (int i = 0; i < turn->move_count; ++i) {
    DurakCards cards = turn->moves[i] & DURAK_DECK;
    if (durak_count(cards) != 1) continue;
    int card = durak_lowest(cards);
    int cost = card + (card % 4 == trump_suit ? 100 : 0);
    if (cost < best_cost) {
      best = i;
      best_cost = cost;
    }
  }
  return best;
}

// Called when a game ends. Forget that game here, or learn from it.
void on_game_over(const GameOver* over) { (void)over; }
