// Tries each move on the same samples of the hidden cards, and plays the games out.
// To use it: cp examples/monte_carlo.cc src/bot.cc
#include <algorithm>
#include <chrono>
#include <vector>

#include "durak.h"
#include "play.h"

constexpr int kMostSamples = 300;

// Plays cheap cards first, and throws in no trump while the stock lasts. Some moves are random.
static DurakMove QuickMove(const DurakPosition* p, uint64_t* rng) {
  DurakMove moves[DURAK_MOST_MOVES];
  int count = durak_moves(p, moves);
  if (durak_below(rng, 16) == 0) return moves[durak_below(rng, count)];
  for (int i = 0; i < count; ++i) {
    if (moves[i] & DURAK_DECK && !(moves[i] & durak_same_suit(p->trump_card))) return moves[i];
  }
  return p->stock_size && moves[count - 1] == DURAK_PASS ? DURAK_PASS : moves[0];
}

int ChooseMove(const Turn& turn) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::milliseconds(turn.budget_ms());
  const DurakView view = durak_view(turn);
  DurakMove moves[DURAK_MOST_MOVES];
  std::vector<double> totals(durak_moves(&view.seen, moves));
  uint64_t rng = turn.random_seed();
  for (int n = 0; n < kMostSamples && totals.size() > 1 && Clock::now() < end; ++n) {
    const DurakPosition sample = durak_sample(&view, &rng);
    for (size_t i = 0; i < totals.size(); ++i) {
      DurakPosition world = sample;
      durak_play(&world, moves[i]);
      while (!world.losers) durak_play(&world, QuickMove(&world, &rng));
      totals[i] += durak_score(&world, view.seat);
    }
  }
  return std::max_element(totals.begin(), totals.end()) - totals.begin();
}

void OnGameOver(const GameOver&) {}
