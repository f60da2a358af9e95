// Tries each move on the same samples of the hidden cards, and plays the games out.
// To use it: cp examples/monte_carlo.c src/bot.c
#include <time.h>

#include "play.h"

enum { MOST_SAMPLES = 300 };

// Plays cheap cards first, and throws in no trump while the stock lasts. Some moves are random.
static DurakMove quick_move(const DurakPosition* p, uint64_t* rng) {
  DurakMove moves[DURAK_MOST_MOVES];
  int count = durak_moves(p, moves);
  if (durak_below(rng, 16) == 0) return moves[durak_below(rng, count)];
  for (int i = 0; i < count; ++i) {
    if (moves[i] & DURAK_DECK && !(moves[i] & durak_same_suit(p->trump_card))) return moves[i];
  }
  return p->stock_size && moves[count - 1] == DURAK_PASS ? DURAK_PASS : moves[0];
}

int choose(const Turn* turn) {
  clock_t end = clock() + (clock_t)turn->budget_ms * CLOCKS_PER_SEC / 1000;
  uint64_t rng = turn->random_seed;
  double totals[DURAK_MOST_MOVES] = {0};
  for (int n = 0; n < MOST_SAMPLES && turn->move_count > 1 && clock() < end; ++n) {
    DurakPosition sample = durak_sample(&turn->view, &rng);
    for (int i = 0; i < turn->move_count; ++i) {
      DurakPosition world = sample;
      durak_play(&world, turn->moves[i]);
      while (!world.losers) durak_play(&world, quick_move(&world, &rng));
      totals[i] += durak_score(&world, turn->view.seat);
    }
  }
  int best = 0;
  for (int i = 1; i < turn->move_count; ++i) best = totals[i] > totals[best] ? i : best;
  return best;
}

void on_game_over(const GameOver* over) { (void)over; }
