// Shows the frames that the server made of a game. It knows no rules.
// The address holds the state: #game=2&move=14&seat=0, with &after once the table is cleared.
"use strict";
{
  const byId = (id) => document.getElementById(id);
  const games = JSON.parse(byId("games").textContent);
  const SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };
  const state = { game: null, step: 0, seat: null, timer: null };

  const cardsIn = (text) => (text ? text.split(" ") : []);
  const element = (tag, className, ...children) => {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  };

  // The text with its cards as "7♥". Players' names are split off first, and stay as they are.
  const words = (text) => {
    const names = [...state.game.players].sort((a, b) => b.length - a.length);
    const escaped = names.map((name) => name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
    const pattern = new RegExp(`((?<=^|[;.:] |and |so )(?:${escaped.join("|")})(?= )|\\b[6-9TJQKA][CDHS]\\b)`);
    return text.split(pattern).map((part, at) => {
      if (at % 2 === 0) return part;
      if (names.includes(part)) return element("bdi", "name", part);
      return element("b", `suit-${part[1]}`, `${part[0].replace("T", "10")}${SYMBOLS[part[1]]}\ufe0e`);
    });
  };

  const drawSeat = (frame, seat, isLast) => {
    const { game } = state;
    const hand = cardsIn(frame.hands[seat]);
    const open = state.seat === null || state.seat === seat;
    const faces = open ? hand : cardsIn(frame.known[seat]);
    const isTrump = (card) => card[1] === game.trump[1];
    const sorted = [...faces].sort((a, b) => isTrump(a) - isTrump(b));
    const cards = [...Array(hand.length - faces.length).fill(null), ...sorted].map(drawCard);

    let role = "";
    if (isLast && game.losers.includes(seat)) role = "loses";
    else if (frame.out[seat]) role = "out";
    else if (isLast) role = "";
    else if (seat === frame.defender) role = frame.taken ? "takes" : "defends";
    else if (seat === frame.attacker) role = "attacks";

    const plate = element("div", "plate", element("bdi", "name", game.players[seat]));
    if (role) plate.append(element("span", `role ${role}`, role));
    const fan = element("div", "hand", ...cards);
    fan.style.setProperty("--gaps", Math.max(1, cards.length - 1));
    const drawn = element("div", seat === frame.to_move ? "seat to-move" : "seat", plate, fan);
    drawn.dataset.seat = seat;
    return drawn;
  };

  const drawPiles = (frame) => {
    const { trump } = state.game;
    const backs = (count) => Array.from({ length: Math.min(3, count) }, () => drawCard(null));
    const stock = element("div", "stack", ...backs(Math.max(0, frame.stock - 1)));
    const trumpCard = drawCard(trump);
    trumpCard.classList.add("trump", frame.stock ? "in-stock" : "drawn");
    stock.prepend(trumpCard);
    const left = frame.stock ? `Stock ${frame.stock}` : `Trump ${SYMBOLS[trump[1]]}\ufe0e`;
    byId("stock").replaceChildren(stock, element("span", "", left));

    const discard = cardsIn(frame.discard);
    const pile = element("div", "stack messy", ...backs(discard.length));
    byId("discard").replaceChildren(pile, element("span", "", `Discard ${discard.length}`));
    byId("discard").title = frame.discard;
  };

  const drawBout = (frame) => {
    const defences = cardsIn(frame.defences);
    const laid = (name) => {
      const card = drawCard(name);
      card.classList.toggle("fresh", frame.played.includes(name));
      return card;
    };
    const pairs = cardsIn(frame.attacks).map((attack, at) =>
      element("div", "pair", ...[attack, defences[at]].filter(Boolean).map(laid)),
    );
    byId("bout").replaceChildren(...pairs);
  };

  const address = (frame) => {
    const parts = games.length > 1 ? [`game=${state.game.number}`] : [];
    parts.push(`move=${frame.move}`);
    if (frame.settled && frame.move) parts.push("after");
    if (state.seat !== null) parts.push(`seat=${state.seat}`);
    return `#${parts.join("&")}`;
  };

  const listMoves = () => {
    const items = state.game.frames.map((frame) => {
      const number = element("span", "number", frame.settled ? "" : frame.move);
      const link = element("a", "", number, element("span", "words", ...words(frame.text)));
      link.href = address(frame);
      return element("li", frame.settled ? "settled" : "", link);
    });
    byId("moves").replaceChildren(...items);
  };

  const markMoves = () => {
    const list = byId("moves");
    // A seat did not know the moves to come.
    list.classList.toggle("blind", state.seat !== null);
    [...list.children].forEach((item, at) => {
      item.classList.toggle("ahead", at > state.step);
      item.firstChild.tabIndex = at === state.step ? 0 : -1;
      item.firstChild.ariaCurrent = at === state.step ? "step" : null;
    });
    const current = list.children[state.step];
    list.scrollTop = current.offsetTop - list.clientHeight / 2;
    if (list.contains(document.activeElement)) current.firstChild.focus({ preventScroll: true });
  };

  const draw = () => {
    const { frames, players } = state.game;
    const frame = frames[state.step];
    const isLast = state.step === frames.length - 1;
    const [near, ...rivals] = players.map((_, at) =>
      drawSeat(frame, ((state.seat ?? 0) + at) % players.length, isLast),
    );
    byId("near").replaceChildren(near);
    byId("rivals").replaceChildren(...rivals);
    drawPiles(frame);
    drawBout(frame);
    byId("caption").replaceChildren(element("span", "", ...words(frame.text)));
    byId("counter").textContent = `Move ${frame.move} of ${frames.at(-1).move}`;
    byId("scrub").value = state.step;
    byId("scrub").ariaValueText = byId("counter").textContent;
    markMoves();
  };

  const pause = () => {
    clearTimeout(state.timer);
    state.timer = null;
    byId("play").ariaPressed = "false";
  };

  const goTo = (step) => {
    state.step = Math.max(0, Math.min(state.game.frames.length - 1, step));
    draw();
    try {
      history.replaceState(null, "", address(state.game.frames[state.step]));
    } catch {
      // Safari limits how often the address may change, as it does while scrubbing.
    }
  };

  const jump = (step) => {
    pause();
    goTo(step);
  };

  const togglePlay = () => {
    if (state.timer) return pause();
    const isOver = () => state.step === state.game.frames.length - 1;
    const advance = (step) => {
      goTo(step);
      if (isOver()) pause();
      else state.timer = setTimeout(() => advance(state.step + 1), byId("speed").value);
    };
    byId("play").ariaPressed = "true";
    return advance(isOver() ? 0 : state.step + 1);
  };

  const seeAs = (seat) => {
    state.seat = seat < state.game.players.length ? seat : null;
    byId("eyes").value = state.seat ?? "";
    listMoves();
  };

  const followAddress = () => {
    pause();
    const asked = new URLSearchParams(location.hash.slice(1));
    const number = (key) => (/^\d+$/.test(asked.get(key)) ? Number(asked.get(key)) : null);
    state.game = games.find((game) => game.number === number("game")) ?? games[0];
    const { frames, players } = state.game;
    if (byId("game")) byId("game").value = state.game.number;
    byId("scrub").max = frames.length - 1;
    const seats = players.map((name, seat) => new Option(`what ${name} knew`, seat));
    byId("eyes").replaceChildren(new Option("all hands", ""), ...seats);
    seeAs(number("seat"));
    const isAsked = (frame) => frame.move === Math.min(number("move"), frames.at(-1).move);
    state.step = asked.has("after") ? frames.findLastIndex(isAsked) : frames.findIndex(isAsked);
    draw();
  };

  const actions = {
    first: () => jump(0),
    back: () => jump(state.step - 1),
    play: togglePlay,
    forward: () => jump(state.step + 1),
    last: () => jump(Infinity),
  };
  const nextSeat = () => {
    seeAs((state.seat ?? -1) + 1);
    goTo(state.step);
  };
  const KEYS = {
    Home: actions.first,
    ArrowLeft: actions.back,
    " ": actions.play,
    ArrowRight: actions.forward,
    End: actions.last,
    s: nextSeat,
    S: nextSeat,
  };

  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
  byId("eyes").addEventListener("change", ({ target }) => {
    seeAs(target.value === "" ? null : Number(target.value));
    goTo(state.step);
  });
  byId("game")?.addEventListener("change", ({ target }) => {
    location.hash = `game=${target.value}`;
  });
  document.addEventListener("keydown", (event) => {
    const ownKey = event.target.matches(event.key === " " ? "button, select" : "select");
    if (!(event.key in KEYS) || ownKey || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  // Not the skip link, whose address is no state of ours.
  addEventListener("hashchange", () => location.hash !== "#main" && followAddress());
  followAddress();
}
