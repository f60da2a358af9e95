#pragma once

#include "durak.h"

typedef struct {
  uint32_t game_id, random_seed;
  int budget_ms;  // if you think this long on every turn, you never run out of time
  int move_count;
  DurakMove moves[DURAK_MOST_MOVES];  // the legal ones, with take or pass last
  DurakView view;                     // your hand is view.seen.hands[view.seat]
  const char* line;                   // the raw line, with the events since your last turn
} Turn;

typedef struct {
  uint32_t game_id;
  int seat;
  double score;  // 1 minus your share of the loss
  const char* line;
} GameOver;

// Returns an index into turn->moves. Turns of many games come interleaved.
int choose(const Turn* turn);

void on_game_over(const GameOver* over);

// Call it in choose, as you would printf. Up to 200 bytes are shown beside the move in a replay.
void note(const char* format, ...) __attribute__((format(printf, 1, 2)));
