// A bot for the C and the C++ kit, which logs a sample of each turn and plays at random.
#include "durak.h"
#include "play.h"
#include "print_position.h"

static int log_and_choose(unsigned game_id, const DurakView* view, uint64_t rng) {
  DurakPosition sample = durak_sample(view, &rng);
  fprintf(stderr, "%u ", game_id);
  print_position(stderr, &sample);
  DurakMove moves[DURAK_MOST_MOVES];
  return durak_below(&rng, durak_moves(&sample, moves));
}

#ifdef __cplusplus
int ChooseMove(const Turn& turn) {
  const DurakView view = durak_view(turn);
  return log_and_choose(turn.game_id(), &view, turn.random_seed());
}
void OnGameOver(const GameOver&) {}
#else
int choose(const Turn* turn) { return log_and_choose(turn->game_id, &turn->view, turn->random_seed); }
void on_game_over(const GameOver* over) { (void)over; }
#endif
