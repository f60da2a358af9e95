// Reads the arena's lines, hands turns to choose, and prints its answers.
#define _POSIX_C_SOURCE 200809L
#include "play.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// The clock gains time only when answers arrive, so a slow batch is answered in parts.
#define REPLY_SECONDS 0.02

static const char RANKS[] = "6789TJQKA", SUITS[] = "CDHS";

// Keys are found fastest in the line's own order, because each search goes on from the last.
typedef struct {
  const char *start, *at;
} Line;

// Returns what follows " key=" in the line. The value ends at the next space.
static const char* value(Line* line, const char* key) {
  size_t length = strlen(key);
  const char* at = strchr(line->at, ' ');
  if (!at || strncmp(at, key, length) != 0) at = strstr(line->start, key);
  return at ? line->at = at + length : "";
}

static uint32_t number_at(const char* text) {
  uint32_t number = 0;
  while (*text >= '0' && *text <= '9') number = 10 * number + (uint32_t)(*text++ - '0');
  return number;
}

static int number(Line* line, const char* key) { return (int)number_at(value(line, key)); }

// Steps to the next item of a list. Returns NULL after the last.
static const char* next(const char* item) {
  while (*item && *item != ',' && *item != ' ') ++item;
  return *item == ',' ? item + 1 : NULL;
}

// Returns the card at the start of the text, or 0 if there is none.
static int card_at(const char* text) {
  static const uint8_t clubs[256] = {['6'] = 24, ['7'] = 28, ['8'] = 32, ['9'] = 36, ['T'] = 40,
                                     ['J'] = 44, ['Q'] = 48, ['K'] = 52, ['A'] = 56};
  static const uint8_t suits[256] = {['D'] = 1, ['H'] = 2, ['S'] = 3};
  int club = clubs[(uint8_t)text[0]];
  return club ? club + suits[(uint8_t)text[1]] : 0;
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
  for (int seat = 0; item && seat < 4; item = next(item)) by_seat[seat++] = (int)number_at(item);
}

static unsigned read_seats(const char* item) {
  unsigned seats = 0;
  for (; item && *item >= '0' && *item <= '3'; item = next(item)) seats |= 1u << (*item - '0');
  return seats;
}

static void read_turn(Line* line, Turn* turn) {
  DurakView* view = &turn->view;
  DurakPosition* p = &view->seen;
  *view = (DurakView){0};
  turn->line = line->start;
  turn->game_id = number_at(value(line, " game="));
  p->to_move = view->seat = number(line, " seat=");
  value(line, " phase=");
  turn->budget_ms = number(line, " budget_ms=");
  p->trump_card = card_at(value(line, " trump="));
  p->stock_size = number(line, " stock=");
  DurakCards hand = cards_at(value(line, " hand="), ',');
  p->attack_count = read_row(value(line, " attacks="), p->attacks);
  p->defence_count = read_row(value(line, " defences="), p->defences);
  p->seats = number(line, " seats=");
  p->attacker = number(line, " attacker=");
  p->defender = number(line, " defender=");
  p->taken = number(line, " taken=");
  p->limit = number(line, " limit=");
  p->bout = number(line, " bout=");
  p->idle_bouts = number(line, " idle_bouts=");
  read_numbers(value(line, " hand_sizes="), view->hand_sizes);
  const char* item = value(line, " known=");
  for (int seat = 0; item && seat < 4; item = next(item)) p->hands[seat++] = cards_at(item, '+');
  p->hands[view->seat] = hand;
  read_numbers(value(line, " dealt="), view->dealt);
  p->passed = read_seats(value(line, " passed="));
  p->out = read_seats(value(line, " out="));
  const char* lowest = value(line, " lowest=");  // as in 1:7S
  view->lowest_trump = lowest[0] && lowest[1] == ':' ? card_at(lowest + 2) : 0;
  view->discard = cards_at(value(line, " discard="), ',');
  value(line, " unseen=");
  value(line, " events=");
  turn->random_seed = number_at(value(line, " seed="));
  value(line, " clock_ms=");
  item = value(line, " legal=");
  for (turn->move_count = 0; item && turn->move_count < DURAK_MOST_MOVES; item = next(item)) {
    DurakMove cards = cards_at(item, '+');
    turn->moves[turn->move_count++] = cards ? cards : *item == 't' ? DURAK_TAKE : DURAK_PASS;
  }
}

// The referee cuts a note after 200 bytes. The rest lets it see a last character whole.
static char noted[204];

void note(const char* format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(noted, sizeof noted, format, values);
  va_end(values);
  for (char* at = noted; (at = strchr(at, '\n'));) *at = ' ';
}

// Prints the move itself, and not its index, so that a stray number cannot pass for an answer.
static void answer(Line* line) {
  Turn turn;
  read_turn(line, &turn);
  noted[0] = '\0';
  int index = choose(&turn);
  if (index < 0 || index >= turn.move_count) {
    fprintf(stderr, "choose returned %d for %d legal moves\n", index, turn.move_count);
    exit(1);
  }
  DurakMove move = turn.moves[index];
  if (move == DURAK_TAKE || move == DURAK_PASS) fputs(move == DURAK_TAKE ? "take" : "pass", stdout);
  for (DurakCards cards = move & DURAK_DECK; cards;) {
    int card = durak_lowest(cards);
    cards &= cards - 1;
    putchar(RANKS[card / 4 - 6]);
    putchar(SUITS[card % 4]);
    if (cards) putchar('+');
  }
  if (noted[0]) printf(" %s", noted);
  putchar('\n');
}

static void handle(const char* text) {
  Line line = {text, text};
  if (strncmp(text, "turn ", 5) == 0) {
    answer(&line);
  } else if (strncmp(text, "over ", 5) == 0) {
    GameOver over = {.line = text};
    over.game_id = number_at(value(&line, " game="));
    over.seat = number(&line, " seat=");
    over.score = atof(value(&line, " score="));
    on_game_over(&over);
  } else if (strncmp(text, "start ", 6) == 0 && !strstr(text, " rules=podkidnoy")) {
    fprintf(stderr, "This bot knows only podkidnoy, but got: %s. Use a referee for that.\n", text);
    exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Answers all the lines that have arrived, and flushes before it waits for more.
int main(void) {
  static char input[1 << 20];
  size_t kept = 0;
  for (ssize_t got; (got = read(STDIN_FILENO, input + kept, sizeof input - kept)) > 0;) {
    char *line = input, *stop = input + kept + got;
    double due = now() + REPLY_SECONDS;
    for (char* end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1) {
      *end = '\0';
      handle(line);
      if (now() > due) {
        fflush(stdout);
        due = now() + REPLY_SECONDS;
      }
    }
    fflush(stdout);
    memmove(input, line, kept = (size_t)(stop - line));
  }
  return 0;
}
