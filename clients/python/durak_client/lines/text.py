"""Writes turns and endings as the lines that docs/any-language.md specifies."""

from collections.abc import Iterable

from durak_client import wire
from durak_client.wire import TurnFields
from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import cards
from durak_rules.cards import DECK
from durak_rules.events import EVENTS, Event, EventKind
from durak_rules.moves import MOVES, Move
from durak_rules.view import Phase


def turn_line(turn: TurnFields) -> bytes:
    view = turn.view
    sizes, known, dealt, passed, out = [], [], [], [], []
    for seat, shown in enumerate(view.shown):
        sizes.append(str(shown.size))
        known.append(_names(cards.cards_of(shown.known), "+"))
        dealt.append(str(shown.dealt))
        if shown.has_passed:
            passed.append(str(seat))
        if shown.is_out:
            out.append(str(seat))
    lowest = f"{view.lowest_seat}:{_CARDS[view.lowest_card]}" if view.lowest_card else ""
    return (
        f"turn game={turn.game_id} seat={view.seat} phase={_PHASES[view.phase_index()]} "
        f"budget_ms={turn.budget_ms} trump={_CARDS[view.trump_card]} stock={view.stock_size} "
        f"hand={_names(cards.cards_of(view.hand_mask), ',')} "
        f"attacks={_names(view.attacks, ',')} defences={_names(view.defences, ',')} "
        f"seats={len(view.shown)} attacker={view.attacker} defender={view.defender} "
        f"taken={1 if view.taken else 0} limit={view.limit} bout={view.bout} "
        f"idle_bouts={view.idle_bouts} hand_sizes={','.join(sizes)} known={','.join(known)} "
        f"dealt={','.join(dealt)} passed={','.join(passed)} out={','.join(out)} lowest={lowest} "
        f"discard={_names(cards.cards_of(view.discard_mask), ',')} "
        f"unseen={_names(cards.cards_of(view.unseen_mask()), ',')} "
        f"events={_events(view.events)} seed={turn.random_seed} clock_ms={turn.clock_ms} "
        f"legal={','.join([_MOVES[move.index] for move in view.legal_moves])}\n"
    ).encode()


def over_line(message: bytes) -> bytes:
    over = pb.GameOver.FromString(message)
    outcome = wire.outcome(over)
    return (
        f"over game={over.game_id} seat={over.seat} end={outcome.end} "
        f"losers={','.join(map(str, outcome.losers))} score={outcome.score(over.seat):g} "
        f"events={_events(wire.events(message))}\n"
    ).encode()


def move_text(move: Move) -> str:
    return str(move).replace(" ", "+")


def _names(some: tuple[int, ...], between: str) -> str:
    return between.join([_CARDS[card] for card in some])


def _events(events: Iterable[Event]) -> str:
    return ",".join([_EVENTS[event.index] for event in events])


def _event_text(event: Event) -> str:
    words = [str(event.seat), str(event.kind)]
    if event.kind is not EventKind.WENT_OUT:
        words.append(move_text(event.move) if event.move else str(event.count))
    return ":".join([*words, str(event.card)] if event.card else words)


_CARDS = [""] * DECK[0] + list(map(str, DECK))
_MOVES = list(map(move_text, MOVES))
_EVENTS = list(map(_event_text, EVENTS))
_PHASES = list(map(str, Phase))
