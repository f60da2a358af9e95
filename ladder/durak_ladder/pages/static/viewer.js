// Steps through the frames of recorded games.
// The address holds the state: #game=2&move=14&seat=0, with &after once the table is cleared.
"use strict";
{
  const games = JSON.parse(byId("games").textContent);
  for (const game of games) game.frames = addFrames([], game.frames, game.ending);
  const state = { game: null, step: 0, seat: null, timer: null };

  const address = (frame) => {
    const parts = games.length > 1 ? [`game=${state.game.number}`] : [];
    parts.push(`move=${frame.move}`);
    if (frame.settled && frame.move) parts.push("after");
    if (state.seat !== null) parts.push(`seat=${state.seat}`);
    return `#${parts.join("&")}`;
  };

  // Seats change from game to game, so the next game is seen through the same player's eyes.
  const sameEyes = () =>
    state.seat === null ? "" : new URLSearchParams({ seat: state.seat, player: state.game.players[state.seat] });

  // A bot's note may tell its cards, so another seat does not see it.
  const noteOn = (step) => {
    const { frames, notes } = state.game;
    const isSeen = !frames[step].settled && [null, frames[step - 1].to_move].includes(state.seat);
    const text = isSeen && notes[frames[step].move];
    return text ? [element("bdi", "note", text)] : [];
  };

  const listMoves = () => {
    const items = state.game.frames.map((frame, step) => {
      const item = moveLine(frame, state.game.players, "a");
      item.firstChild.href = address(frame);
      item.firstChild.addEventListener("click", (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault(); // Otherwise Back would walk through the moves.
        jump(step);
      });
      item.querySelector(".words").append(...noteOn(step));
      commentary.markLine(item, state, frame);
      return item;
    });
    byId("moves").replaceChildren(...items);
  };

  const markMoves = () => {
    const list = byId("moves");
    // Seen as one seat, the list hides the moves to come.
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

  const draw = (before = null) => {
    const { frames, players, losers } = state.game;
    const frame = frames[state.step];
    drawTable(state.game, frame, { eyes: state.seat, losers: frame === frames.at(-1) ? losers : null, before });
    byId("caption").replaceChildren(element("span", "", ...words(frame.text, players)), ...noteOn(state.step));
    byId("counter").textContent = `Move ${frame.move} of ${frames.at(-1).move}`;
    byId("scrub").value = state.step;
    byId("scrub").ariaValueText = byId("counter").textContent;
    markMoves();
    commentary.draw(state);
  };

  const pause = () => {
    clearTimeout(state.timer);
    state.timer = null;
    byId("play").ariaPressed = "false";
  };

  const goTo = (step) => {
    const from = state.step;
    state.step = Math.max(0, Math.min(state.game.frames.length - 1, step));
    draw(state.step === from + 1 ? state.game.frames[from] : null);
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
    for (const link of document.querySelectorAll(".pager [rel]")) link.hash = sameEyes();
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
    seeAs(players.includes(asked.get("player")) ? players.indexOf(asked.get("player")) : number("seat"));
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
    mistake: () => jump(commentary.nextMistake(state)),
  };
  const nextSeat = () => {
    seeAs((state.seat ?? -1) + 1);
    goTo(state.step);
  };
  const KEYS = {
    home: actions.first,
    arrowleft: actions.back,
    " ": actions.play,
    arrowright: actions.forward,
    end: actions.last,
    m: actions.mistake,
    s: nextSeat,
  };

  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
  byId("chances").addEventListener("click", (event) => {
    const { x, width } = byId("chances").getBoundingClientRect();
    jump(Math.round(((event.clientX - x) / width) * (state.game.frames.length - 1)));
  });
  byId("eyes").addEventListener("change", ({ target }) => {
    seeAs(target.value === "" ? null : Number(target.value));
    goTo(state.step);
  });
  byId("game")?.addEventListener("change", ({ target }) => {
    location.hash = `game=${target.value}&${sameEyes()}`;
  });
  // The keys mean the same wherever the focus is, but buttons and menus keep Space.
  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key.toLowerCase()];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " " && event.target.matches("button, select")) return;
    event.preventDefault();
    action();
  });
  document.querySelector(".skip")?.addEventListener("click", (event) => {
    event.preventDefault(); // The address must keep the move and the seat.
    byId("main").tabIndex = -1;
    byId("main").focus();
  });
  addEventListener("hashchange", followAddress);
  followAddress();
  showStage();
  // A link to a move is about the table and the words under it, which fill a phone's screen.
  if (location.hash.includes("move=") && matchMedia("(max-width: 36rem)").matches) scrollToTable();
  commentary.fetchFor(state.game).then(() => {
    listMoves();
    markMoves();
    commentary.draw(state);
  });
}
