// Reads the arena's lines, hands turns to choose, and prints its answers.
#define _POSIX_C_SOURCE 200809L
#include "play.h"

#include <stdio.h>
#include <stdlib.h>

// Returns what follows " key=" in the line. The value ends at the next space.
static const char* value(const char* line, const char* key) {
  const char* at = strstr(line, key);
  return at ? at + strlen(key) : "";
}

static long long number(const char* line, const char* key) { return atoll(value(line, key)); }

// Steps to the next item of a list. Returns NULL after the last.
static const char* next(const char* item) {
  item += strcspn(item, ", ");
  return *item == ',' ? item + 1 : NULL;
}

// Returns the card at the start of the text, or 0 if there is none.
static int card_at(const char* text) {
  static const char ranks[] = "6789TJQKA", suits[] = "CDHS";
  const char* rank = text[0] ? strchr(ranks, text[0]) : NULL;
  const char* suit = rank && text[1] ? strchr(suits, text[1]) : NULL;
  return suit ? (int)(4 * (rank - ranks + 6) + (suit - suits)) : 0;
}

static DurakCards cards_at(const char* text, char separator) {
  DurakCards cards = 0;
  for (int card; (card = card_at(text)); text += 3) {
    cards |= durak_only(card);
    if (text[2] != separator) break;
  }
  return cards;
}

static int read_row(const char* item, uint8_t* row) {
  int count = 0;
  for (; item && card_at(item) && count < DURAK_HAND; item = next(item)) {
    row[count++] = (uint8_t)card_at(item);
  }
  return count;
}

static void read_numbers(const char* item, int* by_seat) {
  for (int seat = 0; item && seat < 4; item = next(item)) by_seat[seat++] = atoi(item);
}

static unsigned read_seats(const char* item) {
  unsigned seats = 0;
  for (; item && *item >= '0' && *item <= '3'; item = next(item)) seats |= 1u << (*item - '0');
  return seats;
}

static DurakView read_view(const char* line) {
  DurakView view = {.seat = (int)number(line, " seat=")};
  DurakPosition* p = &view.seen;
  p->to_move = view.seat;
  p->seats = (int)number(line, " seats=");
  p->trump_card = card_at(value(line, " trump="));
  p->stock_size = (int)number(line, " stock=");
  p->attacker = (int)number(line, " attacker=");
  p->defender = (int)number(line, " defender=");
  p->limit = (int)number(line, " limit=");
  p->bout = (int)number(line, " bout=");
  p->idle_bouts = (int)number(line, " idle_bouts=");
  p->taken = number(line, " taken=");
  p->attack_count = read_row(value(line, " attacks="), p->attacks);
  p->defence_count = read_row(value(line, " defences="), p->defences);
  p->passed = read_seats(value(line, " passed="));
  p->out = read_seats(value(line, " out="));
  const char* known = value(line, " known=");
  for (int seat = 0; known && seat < 4; known = next(known)) {
    p->hands[seat++] = cards_at(known, '+');
  }
  p->hands[view.seat] = cards_at(value(line, " hand="), ',');
  view.discard = cards_at(value(line, " discard="), ',');
  read_numbers(value(line, " hand_sizes="), view.hand_sizes);
  read_numbers(value(line, " dealt="), view.dealt);
  const char* lowest = value(line, " lowest=");  // as in 1:7S
  view.lowest_trump = lowest[0] && lowest[1] == ':' ? card_at(lowest + 2) : 0;
  return view;
}

static void answer(const char* line) {
  Turn turn = {.line = line, .view = read_view(line)};
  turn.game_id = (uint32_t)number(line, " game=");
  turn.random_seed = (uint32_t)number(line, " seed=");
  turn.budget_ms = (int)number(line, " budget_ms=");
  const char* item = value(line, " legal=");
  for (; item && turn.move_count < DURAK_MOST_MOVES; item = next(item)) {
    DurakMove cards = cards_at(item, '+');
    turn.moves[turn.move_count++] = cards ? cards : *item == 't' ? DURAK_TAKE : DURAK_PASS;
  }
  printf("%d\n", choose(&turn));
  fflush(stdout);
}

int main(void) {
  char* line = NULL;
  size_t room = 0;
  while (getline(&line, &room, stdin) > 0) {
    if (strncmp(line, "turn ", 5) == 0) {
      answer(line);
    } else if (strncmp(line, "over ", 5) == 0) {
      GameOver over = {.line = line, .score = atof(value(line, " score="))};
      over.game_id = (uint32_t)number(line, " game=");
      over.seat = (int)number(line, " seat=");
      on_game_over(&over);
    }
  }
  free(line);
  return 0;
}
