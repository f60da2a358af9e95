"""A second, slow and plain implementation of the game, which shares no code with the library."""

from itertools import combinations

RANKS = "6789TJQKA"


def order(card):
    return RANKS.index(card[0]), card[1]


class Oracle:
    def __init__(self, deck, seats):
        self.hands = [deck[6 * seat : 6 * seat + 6] for seat in range(seats)]
        self.stock, self.trump = deck[6 * seats :], deck[-1][1]
        self.playing = list(range(seats))
        self.idle, self.outcome = 0, None
        trumps = [(order(c), s) for s in self.playing for c in self.hands[s] if c[1] == self.trump]
        self.begin(min(trumps)[1] if trumps else 0, most=5)

    def clockwise(self, start):
        return sorted(self.playing, key=lambda seat: (seat - start) % len(self.hands))

    def begin(self, start, most=6):
        attacker, self.defender, *others = self.clockwise(start)
        self.throwers = [attacker, *others]
        self.limit = min(most, len(self.hands[self.defender]))
        self.attacks, self.defences, self.passed, self.taken = [], [], [], False

    def to_move(self):
        if len(self.attacks) > len(self.defences) and not self.taken:
            return self.defender
        waiting = [seat for seat in self.throwers if self.hands[seat] and seat not in self.passed]
        return waiting[0] if waiting and len(self.attacks) < self.limit else None

    def beats(self, card, attack):
        higher = card[1] == attack[1] and order(card) > order(attack)
        return higher or card[1] == self.trump != attack[1]

    def legal_moves(self):
        hand = sorted(self.hands[self.to_move()], key=order)
        if not self.attacks:
            return [
                " ".join(cards)
                for rank in RANKS
                for count in range(1, self.limit + 1)
                for cards in combinations([card for card in hand if card[0] == rank], count)
            ]
        if self.to_move() == self.defender:
            attack = self.attacks[len(self.defences)]
            return [*(card for card in hand if self.beats(card, attack)), "take"]
        ranks = [card[0] for card in self.attacks + self.defences]
        return [*(card for card in hand if card[0] in ranks), "pass"]

    def play(self, move):
        seat = self.to_move()
        if seat == self.defender:
            self.passed = []
        if move == "take":
            self.taken = True
        elif move == "pass":
            self.passed.append(seat)
        else:
            for card in move.split():
                self.hands[seat].remove(card)
                (self.defences if seat == self.defender else self.attacks).append(card)
        if self.to_move() is None:
            self.end_bout()

    def end_bout(self):
        before, stock_size = self.playing, len(self.stock)
        if self.taken:
            self.hands[self.defender] += self.attacks + self.defences
        for seat in [*self.throwers, self.defender]:
            while self.stock and len(self.hands[seat]) < 6:
                self.hands[seat].append(self.stock.pop(0))
        self.playing = [seat for seat in before if self.hands[seat]]
        idle = self.taken and len(self.stock) == stock_size and self.playing == before
        self.idle = self.idle + 1 if idle else 0
        if len(self.playing) == 1:
            self.outcome = "fool", tuple(self.playing)
        elif not self.playing:
            self.outcome = "draw", tuple(before)
        elif self.idle == 60:
            self.outcome = "stalled", tuple(self.playing)
        else:
            self.begin(self.defender + self.taken)
