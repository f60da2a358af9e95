// Draws a frame that the server made of a game onto the card table. It knows no rules.
"use strict";
const byId = (id) => document.getElementById(id);
const cardsIn = (text) => (text ? text.split(" ") : []);
const element = (tag, className, ...children) => {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
};
const symbolOf = (suit) => `${{ C: "♣", D: "♦", H: "♥", S: "♠" }[suit]}\ufe0e`;

// Returns the text with its cards written as "7♥". Players' names are split off first, and stay as they are.
const words = (text, players) => {
  const names = [...players].sort((a, b) => b.length - a.length);
  const escaped = names.map((name) => name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const name = `(?<=^|[;.:] |and |so )(?:${escaped.join("|")})(?= )`;
  const pattern = new RegExp(`(${name}|\\b[6-9TJQKA][CDHS]\\b|(?<=trump \\()[CDHS])`);
  return text.split(pattern).map((part, at) => {
    if (at % 2 === 0) return part;
    if (names.includes(part)) return element("bdi", "name", part);
    const [rank, suit] = [part.slice(0, -1), part.at(-1)];
    return element("b", `suit-${suit}`, rank.replace("T", "10") + symbolOf(suit));
  });
};

// Adds what the server sent to `frames`, each as a whole table. A move comes only as its text, its
// cards and who is next, and is drawn onto the frame before. A recorded game has an `ending`.
const addFrames = (frames, sent, ending) => {
  const after = (before, [text, played, to_move]) => {
    const [seat, cards] = [before.to_move, cardsIn(played)];
    const row = seat === before.defender ? "defences" : "attacks";
    const without = (hand) => cardsIn(hand).filter((card) => !cards.includes(card)).join(" ");
    return {
      ...before,
      ...{ move: before.move + 1, settled: false, text, played, to_move },
      [row]: `${before[row]} ${played}`.trim(),
      taken: before.taken || (row === "defences" && !played),
      hands: before.hands.map(without),
      known: before.known.map(without),
      sizes: before.sizes.map((size, at) => (at === seat ? size - cards.length : size)),
    };
  };
  const CLEARED = { settled: true, attacks: "", defences: "", played: "", taken: false };
  for (const next of sent) {
    const before = frames.at(-1);
    frames.push(Array.isArray(next) ? after(before, next) : { ...next, ...CLEARED, move: before?.move ?? 0 });
  }
  if (ending) frames.at(-1).text += `. ${ending}`;
  return frames;
};

// A notice above the table, such as that of a void match, stays in sight.
const scrollToTable = () => (document.querySelector("main > .notice.bad") ?? byId("felt")).scrollIntoView();

// A phone on its side has room for the table only without the page's header. Elsewhere, `wanted` must be in sight.
const lowScreen = matchMedia("(orientation: landscape) and (max-height: 32rem)");
const showStage = (wanted) => (lowScreen.matches ? scrollToTable() : wanted?.scrollIntoView({ block: "nearest" }));
lowScreen.addEventListener("change", () => showStage());

const moveLine = (frame, players, tag) => {
  const number = element("span", "number", frame.settled ? "" : frame.move);
  const line = element(tag, "line", number, element("span", "words", ...words(frame.text, players)));
  return element("li", frame.settled ? "settled" : "", line);
};

// Draws a frame of `game`, which has `players`, `trump` and perhaps the visitor's `seat`.
// `eyes` is the seat whose knowledge is shown, or null to show all hands. `losers` is given once
// the game is over. Cards fly from where they were in the frame `before`. `holder` puts each card
// of the near hand into another element.
const drawTable = (() => {
  const LONG_HAND = 9;
  const FLIGHT = { duration: 280, easing: "ease-out" };
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");

  const roleOf = (frame, seat, losers) => {
    if (losers?.includes(seat)) return "loses";
    if (frame.out[seat]) return "out";
    if (losers) return "";
    if (seat === frame.defender) return frame.taken ? "takes" : "defends";
    return seat === frame.attacker ? "attacks" : "";
  };

  // Gives `parent` a child for each key, and returns them. A card is slow to draw, so those that are there stay.
  const fill = (parent, keys, make) => {
    for (const child of [...parent.children]) if (!keys.includes(child.key)) child.remove();
    return keys.map((key, at) => {
      const child = [...parent.children].find((old) => old.key === key) ?? Object.assign(make(key), { key });
      if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
      return child;
    });
  };
  // A hidden card's key is a number.
  const backs = (count) => [...Array(Math.max(0, count)).keys()];
  const cardFor = (key) => drawCard(typeof key === "string" ? key : null);
  const newSeat = () => element("div", "seat", element("div", "plate"), element("div", "hand"));

  const drawSeat = (drawn, game, frame, { eyes, losers, holder }) => {
    const [seat, [plate, hand]] = [drawn.key, drawn.children];
    const size = frame.sizes[seat];
    const faces = cardsIn(eyes === null || eyes === seat ? frame.hands[seat] : frame.known[seat]);
    const isTrump = (card) => card[1] === game.trump[1];
    faces.sort((a, b) => isTrump(a) - isTrump(b));
    fill(hand, [...backs(size - faces.length), ...faces], (key) => holder?.(cardFor(key)) ?? cardFor(key));
    hand.classList.toggle("long", size > LONG_HAND);
    hand.style.setProperty("--gaps", Math.max(1, size - 1));
    hand.style.setProperty("--gaps-in-two-rows", Math.ceil(size / 2) - 1);

    const count = element("span", "count", `${size} card${size === 1 ? "" : "s"}`);
    plate.replaceChildren(element("bdi", "name", game.players[seat]), count);
    const role = roleOf(frame, seat, losers);
    if (role) plate.append(element("span", `role ${role}`, game.players[seat] === "You" ? role.replace(/s$/, "") : role));
    drawn.classList.toggle("to-move", seat === frame.to_move && !losers);
    drawn.dataset.seat = seat;
  };

  const drawPile = (id, keys, ...labels) => {
    const isStack = (key) => key === "stack";
    const [stack] = fill(byId(id), ["stack", ...labels], (key) => (isStack(key) ? element("div", key) : element("span", "", key)));
    return fill(stack, keys, cardFor);
  };

  const drawPiles = ({ trump }, { stock, discard }) => {
    const [trumpCard] = drawPile("stock", [trump, ...backs(Math.min(3, stock - 1))], `Stock ${stock}`, `Trump ${symbolOf(trump[1])}`);
    trumpCard.classList.add("trump");
    trumpCard.classList.toggle("drawn", !stock);
    const count = cardsIn(discard).length;
    drawPile("discard", backs(Math.min(3, count)), `Discard ${count}`);
    byId("discard").title = discard;
  };

  const drawBout = (frame) => {
    const defences = cardsIn(frame.defences);
    fill(byId("bout"), cardsIn(frame.attacks), () => element("div", "pair")).forEach((pair, at) => {
      const cards = fill(pair, [pair.key, defences[at]].filter(Boolean), cardFor);
      for (const card of cards) card.classList.toggle("fresh", frame.played.includes(card.key));
    });
  };

  const faceUp = () => [...byId("felt").querySelectorAll(":is(.hand, .bout) [data-card]")];
  const boxOf = (selector) => byId("felt").querySelector(selector).getBoundingClientRect();
  const middleOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];

  // Returns the keyframes of a card's flight from `box` to where it lies now.
  const flight = (card, box) => {
    const [[x, y], [ownX, ownY]] = [box, card.getBoundingClientRect()].map(middleOf);
    return [`${x - ownX}px ${y - ownY}px`, "0 0"].map((translate) => ({ translate, zIndex: 2 }));
  };

  const sweepAway = (name, box) => {
    const [card, felt] = [drawCard(name), byId("felt")];
    const { x, y } = felt.getBoundingClientRect();
    card.classList.add("swept");
    card.style.cssText = `left: ${box.x - x - felt.clientLeft}px; top: ${box.y - y - felt.clientTop}px; --card: ${box.width}px`;
    felt.append(card);
    const frames = flight(card, boxOf("#discard .stack")).reverse();
    frames[1].opacity = 0.3;
    card.animate(frames, { ...FLIGHT, duration: 420 }).onfinish = () => card.remove();
  };

  const moveCards = (frame, before, boxes) => {
    const stock = boxOf("#stock .stack");
    const flights = faceUp().map((card) => {
      const origin = frame.settled ? stock : boxOf(`[data-seat="${before.to_move}"] .hand`);
      return [card, flight(card, boxes.get(card.dataset.card) ?? origin)];
    });
    frame.sizes.forEach((size, seat) => {
      const hidden = [...byId("felt").querySelectorAll(`[data-seat="${seat}"] .face-down`)];
      const had = before.sizes[seat] - cardsIn(before.known[seat]).length;
      flights.push(...hidden.slice(had).map((card) => [card, flight(card, stock)]));
    });
    for (const [card, frames] of flights) if (frames[0].translate !== "0px 0px") card.animate(frames, FLIGHT);
    for (const [name, box] of boxes) if (frame.discard.includes(name)) sweepAway(name, box);
  };

  return (game, frame, { eyes = null, losers = null, before = null, holder } = {}) => {
    const moves = before && !stillness.matches;
    const boxes = moves && new Map(faceUp().map((card) => [card.dataset.card, card.getBoundingClientRect()]));
    for (const animation of faceUp().flatMap((card) => card.getAnimations())) animation.cancel();
    const [near, ...rivals] = game.players.map((_, at) => ((eyes ?? game.seat ?? 0) + at) % game.players.length);
    drawSeat(fill(byId("near"), [near], newSeat)[0], game, frame, { eyes, losers, holder });
    for (const drawn of fill(byId("rivals"), rivals, newSeat)) drawSeat(drawn, game, frame, { eyes, losers });
    drawPiles(game, frame);
    drawBout(frame);
    if (moves) moveCards(frame, before, boxes);
  };
})();
