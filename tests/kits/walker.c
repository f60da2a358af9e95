// Reads games as numbers: the seats, the deck, the count of moves, and each move's index. It prints
// each position and then the scores, or with an argument the perft count of that depth.
#include <stdlib.h>

#include "durak.h"
#include "print_position.h"

static int next_number(void) {
  int number;
  if (scanf("%d", &number) != 1) exit(0);
  return number;
}

static long perft(const DurakPosition* p, int depth) {
  DurakMove moves[DURAK_MOST_MOVES];
  long count = durak_moves(p, moves), total = 0;
  for (int i = 0; i < count && depth > 1; ++i) {
    DurakPosition next = *p;
    durak_play(&next, moves[i]);
    total += perft(&next, depth - 1);
  }
  return depth > 1 ? total : count;
}

int main(int words, char** word) {
  for (;;) {
    int seats = next_number();
    uint8_t deck[DURAK_CARDS];
    for (int i = 0; i < DURAK_CARDS; ++i) deck[i] = next_number();
    DurakPosition p = durak_deal(deck, seats);
    if (words > 1) return printf("%ld\n", perft(&p, atoi(word[1]))) < 0;
    for (int left = next_number(); left; --left) {
      DurakMove moves[DURAK_MOST_MOVES];
      print_position(stdout, &p);
      durak_moves(&p, moves);
      durak_play(&p, moves[next_number()]);
    }
    for (int seat = 0; seat < seats; ++seat) printf("%c%.17g", seat ? ',' : '[', durak_score(&p, seat));
    puts("]");
  }
}
