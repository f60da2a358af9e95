// Writes a position of durak.h as the JSON of `durak trace`.
#include <stdio.h>

static void print_card(FILE* to, int card) {
  fprintf(to, "%c%c", "6789TJQKA"[card / 4 - 6], "CDHS"[card % 4]);
}

static void print_row(FILE* to, const uint8_t* cards, int count, int step) {
  fputs("[", to);
  for (int i = 0; i < count; ++i) {
    fputs(i ? ",\"" : "\"", to);
    print_card(to, cards[i * step]);
    fputs("\"", to);
  }
  fputs("]", to);
}

static void print_seats(FILE* to, const char* key, unsigned seats) {
  fprintf(to, ",\"%s\":[", key);
  for (; seats; seats &= seats - 1) {
    fprintf(to, "%d%s", durak_lowest(seats), seats & (seats - 1) ? "," : "");
  }
  fputs("]", to);
}

static void print_position(FILE* to, const DurakPosition* p) {
  fprintf(to, "{\"to_move\":%d,\"attacker\":%d,\"defender\":%d,\"limit\":%d,\"bout\":%d,", p->to_move,
          p->attacker, p->defender, p->limit, p->bout);
  fprintf(to, "\"idle_bouts\":%d,\"taken\":%s,\"trump_card\":\"", p->idle_bouts,
          p->taken ? "true" : "false");
  print_card(to, p->trump_card);
  fputs("\",\"hands\":[", to);
  for (int seat = 0; seat < p->seats; ++seat) {
    uint8_t hand[DURAK_CARDS];
    int count = 0;
    for (DurakCards rest = p->hands[seat]; rest; rest &= rest - 1) hand[count++] = durak_lowest(rest);
    fputs(seat ? "," : "", to);
    print_row(to, hand, count, 1);
  }
  fputs("],\"stock\":", to);
  print_row(to, p->stock + (p->stock_size ? p->stock_size - 1 : 0), p->stock_size, -1);
  fputs(",\"attacks\":", to);
  print_row(to, p->attacks, p->attack_count, 1);
  fputs(",\"defences\":", to);
  print_row(to, p->defences, p->defence_count, 1);
  print_seats(to, "passed", p->passed);
  print_seats(to, "out", p->out);
  fputs(",\"legal_moves\":[", to);
  DurakMove moves[DURAK_MOST_MOVES];
  for (int i = 0, count = durak_moves(p, moves); i < count; ++i) {
    fputs(i ? ",\"" : "\"", to);
    fputs(moves[i] == DURAK_TAKE ? "take" : moves[i] == DURAK_PASS ? "pass" : "", to);
    for (DurakCards rest = moves[i] & DURAK_DECK; rest; rest &= rest - 1) {
      print_card(to, durak_lowest(rest));
      fputs(rest & (rest - 1) ? " " : "", to);
    }
    fputs("\"", to);
  }
  fputs("]}\n", to);
}
