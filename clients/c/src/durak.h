// The rules of Durak (podkidnoy, 2 to 4 seats), for C99 and C++. It allocates nothing.
//
//   DurakPosition world = durak_sample(&view, &rng);   // copy it with =
//   DurakMove moves[DURAK_MOST_MOVES];
//   while (!world.losers) durak_play(&world, moves[durak_below(&rng, durak_moves(&world, moves))]);
//   double score = durak_score(&world, view.seat);
//
// A card is 4 * rank + suit, with ranks 6 to 14, and the suits C, D, H, S from 0.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t DurakCards;   // bit n stands for card n
typedef DurakCards DurakMove;  // its cards, or else DURAK_TAKE or DURAK_PASS

#define DURAK_TAKE ((DurakMove)1)
#define DURAK_PASS ((DurakMove)2)
#define DURAK_DECK ((DurakCards)0x0FFFFFFFFF000000)
enum { DURAK_CARDS = 36, DURAK_HAND = 6, DURAK_STALL_BOUTS = 60, DURAK_MOST_MOVES = 135 };

typedef struct {
  DurakCards hands[4];
  uint8_t stock[DURAK_CARDS];  // drawn from stock[stock_size - 1] down, so stock[0] is face up
  uint8_t attacks[DURAK_HAND], defences[DURAK_HAND];
  int stock_size, attack_count, defence_count;
  int seats, trump_card, to_move, attacker, defender, limit, bout, idle_bouts;
  bool taken;
  unsigned passed, out, losers;  // bit n stands for seat n; there are no losers until the end
} DurakPosition;

// The part of a position that one seat can see.
typedef struct {
  int seat;
  DurakPosition seen;  // other seats' hands hold only their known cards; the stock is hidden
  DurakCards discard;
  int hand_sizes[4];
  int dealt[4];      // how many of a seat's unknown cards cannot be trumps below lowest_trump
  int lowest_trump;  // 0 if nobody was dealt a trump
} DurakView;

static inline DurakCards durak_only(int card) { return (DurakCards)1 << card; }
static inline int durak_count(DurakCards cards) { return __builtin_popcountll(cards); }
static inline int durak_lowest(DurakCards cards) { return __builtin_ctzll(cards); }
static inline DurakCards durak_same_rank(int card) { return (DurakCards)15 << (card & ~3); }
static inline DurakCards durak_same_suit(int card) {
  return (DurakCards)0x0111111111000000 << (card & 3);
}

// Returns the cards that beat an attack.
static inline DurakCards durak_beating(int attack, int trump_card) {
  DurakCards higher = durak_same_suit(attack) & ~(durak_only(attack + 1) - 1);
  return attack % 4 == trump_card % 4 ? higher : higher | durak_same_suit(trump_card);
}

static inline DurakCards durak_table(const DurakPosition* p) {
  DurakCards table = 0;
  for (int i = 0; i < p->attack_count; ++i) table |= durak_only(p->attacks[i]);
  for (int i = 0; i < p->defence_count; ++i) table |= durak_only(p->defences[i]);
  return table;
}

// Writes the legal moves in the referee's order, and returns their number: 0 after the end.
static inline int durak_moves(const DurakPosition* p, DurakMove* moves) {
  static const uint8_t suits[15] = {1, 2, 4, 8, 3, 5, 9, 6, 10, 12, 7, 11, 13, 14, 15};
  if (p->losers) return 0;
  DurakCards hand = p->hands[p->to_move], fitting = 0;
  int count = 0;
  if (!p->attack_count) {
    for (; hand; hand &= ~durak_same_rank(durak_lowest(hand))) {
      for (int i = 0; i < 15 && durak_count(suits[i]) <= p->limit; ++i) {
        DurakMove lead = (DurakMove)suits[i] << (durak_lowest(hand) & ~3);
        if ((lead & hand) == lead) moves[count++] = lead;
      }
    }
    return count;
  }
  bool defends = p->to_move == p->defender;
  if (defends) {
    fitting = durak_beating(p->attacks[p->defence_count], p->trump_card);
  } else {
    for (DurakCards t = durak_table(p); t; t &= t - 1) fitting |= durak_same_rank(durak_lowest(t));
  }
  for (hand &= fitting; hand; hand &= hand - 1) moves[count++] = durak_only(durak_lowest(hand));
  moves[count++] = defends ? DURAK_TAKE : DURAK_PASS;
  return count;
}

static inline int durak_first_in(const DurakPosition* p, int seat) {
  while (p->out >> seat % p->seats & 1) ++seat;
  return seat % p->seats;
}

static inline void durak_begin_bout(DurakPosition* p, int attacker) {
  p->to_move = p->attacker = durak_first_in(p, attacker);
  p->defender = durak_first_in(p, p->attacker + 1);
  int most = ++p->bout == 1 ? DURAK_HAND - 1 : DURAK_HAND;
  int held = durak_count(p->hands[p->defender]);
  p->limit = held < most ? held : most;
  p->taken = false;
  p->passed = 0;
}

static inline void durak_draw_or_go_out(DurakPosition* p, int seat) {
  while (p->stock_size && durak_count(p->hands[seat]) < DURAK_HAND) {
    p->hands[seat] |= durak_only(p->stock[--p->stock_size]);
    p->idle_bouts = 0;
  }
  if (!p->hands[seat] && !(p->out >> seat & 1)) {
    p->out |= 1u << seat;
    p->idle_bouts = 0;
  }
}

static inline void durak_end_bout(DurakPosition* p) {
  if (p->taken) p->hands[p->defender] |= durak_table(p);
  p->idle_bouts = p->taken ? p->idle_bouts + 1 : 0;
  p->attack_count = p->defence_count = 0;
  unsigned everybody = (1u << p->seats) - 1, playing = everybody & ~p->out;
  for (int step = 0; step < p->seats; ++step) {
    int seat = (p->attacker + step) % p->seats;
    if (seat != p->defender) durak_draw_or_go_out(p, seat);
  }
  durak_draw_or_go_out(p, p->defender);
  unsigned left = everybody & ~p->out;
  if (durak_count(left) < 2 || p->idle_bouts == DURAK_STALL_BOUTS) {
    p->losers = left ? left : playing;
  } else {
    durak_begin_bout(p, p->defender + p->taken);
  }
}

// Makes a move, which must be legal, and all that follows up to the next question.
static inline void durak_play(DurakPosition* p, DurakMove move) {
  bool defends = p->to_move == p->defender;
  if (defends) p->passed = 0;
  if (move == DURAK_TAKE) p->taken = true;
  if (move == DURAK_PASS) p->passed |= 1u << p->to_move;
  p->hands[p->to_move] &= ~move;
  for (DurakCards cards = move & DURAK_DECK; cards; cards &= cards - 1) {
    uint8_t* slot = defends ? &p->defences[p->defence_count++] : &p->attacks[p->attack_count++];
    *slot = (uint8_t)durak_lowest(cards);
  }
  if (!p->taken && p->defence_count < p->attack_count) {
    p->to_move = p->defender;
    return;
  }
  for (int step = 0; step < p->seats && p->attack_count < p->limit; ++step) {
    int seat = (p->attacker + step) % p->seats;
    if (seat != p->defender && p->hands[seat] && !(p->passed >> seat & 1)) {
      p->to_move = seat;
      return;
    }
  }
  durak_end_bout(p);
}

// Returns a seat's score in a finished game, which is 1 minus its share of the loss.
static inline double durak_score(const DurakPosition* p, int seat) {
  return p->losers >> seat & 1 ? 1 - 1.0 / durak_count(p->losers) : 1;
}

// Returns the first position of a game. The deck is in the same order as in a record.
static inline DurakPosition durak_deal(const uint8_t deck[DURAK_CARDS], int seats) {
  DurakPosition p;
  memset(&p, 0, sizeof p);
  p.seats = seats;
  p.trump_card = deck[DURAK_CARDS - 1];
  int dealt = seats * DURAK_HAND, lowest = 64, leader = 0;
  for (int i = DURAK_CARDS - 1; i >= dealt; --i) p.stock[p.stock_size++] = deck[i];
  for (int i = 0; i < dealt; ++i) {
    p.hands[i / DURAK_HAND] |= durak_only(deck[i]);
    if (deck[i] % 4 == p.trump_card % 4 && deck[i] < lowest) {
      lowest = deck[i];
      leader = i / DURAK_HAND;
    }
  }
  durak_begin_bout(&p, leader);
  return p;
}

// Returns a random number below `bound`. Start `rng` at the turn's seed to make play repeatable.
static inline int durak_below(uint64_t* rng, int bound) {
  *rng = *rng * 6364136223846793005u + 1442695040888963407u;  // Knuth's constants
  return (int)((*rng >> 32) * (uint64_t)bound >> 32);
}

static inline int durak_any_card(DurakCards cards, uint64_t* rng) {
  for (int skip = durak_below(rng, durak_count(cards)); skip; --skip) cards &= cards - 1;
  return durak_lowest(cards);
}

// Returns a full position that agrees with the view, with the unseen cards dealt at random.
static inline DurakPosition durak_sample(const DurakView* view, uint64_t* rng) {
  DurakPosition p = view->seen;
  DurakCards unseen = DURAK_DECK & ~(view->discard | durak_table(&p) | durak_only(p.trump_card));
  for (int seat = 0; seat < p.seats; ++seat) unseen &= ~p.hands[seat];
  // Showing the lowest trump told everybody that no lower one was dealt.
  DurakCards undealt = durak_same_suit(p.trump_card);
  if (view->lowest_trump) undealt &= durak_only(view->lowest_trump) - 1;
  for (int drawn = 0; drawn < 2; ++drawn) {  // first the cards that were dealt, then the others
    for (int seat = 0; seat < p.seats; ++seat) {
      int lacking = view->hand_sizes[seat] - durak_count(p.hands[seat]);
      for (int n = drawn || !lacking ? lacking : view->dealt[seat]; n > 0; --n) {
        DurakCards card = durak_only(durak_any_card(drawn ? unseen : unseen & ~undealt, rng));
        p.hands[seat] |= card;
        unseen &= ~card;
      }
    }
  }
  p.stock[0] = (uint8_t)p.trump_card;
  for (int i = 1; i < p.stock_size; ++i) {
    p.stock[i] = (uint8_t)durak_any_card(unseen, rng);
    unseen &= ~durak_only(p.stock[i]);
  }
  return p;
}

#ifdef __cplusplus
// Reads the view from a Turn of referee.proto. durak_moves has the order of its legal_moves.
template <class Turn>
DurakView durak_view(const Turn& turn) {
  DurakView view = {};
  DurakPosition& p = view.seen;
  p.to_move = view.seat = turn.seat();
  p.trump_card = turn.trump_card();
  p.stock_size = turn.stock_size();
  p.attacker = turn.attacker();
  p.defender = turn.defender();
  p.limit = turn.limit();
  p.bout = turn.bout();
  p.idle_bouts = turn.idle_bouts();
  p.taken = turn.taken();
  view.lowest_trump = turn.lowest_trump().card();
  for (int card : turn.attacks()) p.attacks[p.attack_count++] = card;
  for (int card : turn.defences()) p.defences[p.defence_count++] = card;
  for (int card : turn.discard()) view.discard |= durak_only(card);
  for (int card : turn.hand()) p.hands[view.seat] |= durak_only(card);
  for (const auto& player : turn.players()) {
    const int seat = p.seats++;
    for (int card : player.known_cards()) p.hands[seat] |= durak_only(card);
    view.hand_sizes[seat] = player.hand_size();
    view.dealt[seat] = player.dealt_count();
    p.passed |= player.passed() << seat;
    p.out |= player.out() << seat;
  }
  return view;
}
#endif
