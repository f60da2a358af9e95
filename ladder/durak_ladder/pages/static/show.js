// Runs a final's show. A slide uncovers some places, or plays a game. The address holds the slide's number.
"use strict";
{
  const [QUICK_MS, SLOW_MS, OPENING_MS] = [400, 1200, 2500];
  const SLOW_MOVES = 8; // A game slows down this many moves before it turns.
  const slides = [{}, ...JSON.parse(byId("slides").textContent)];
  for (const { game } of slides) if (game) game.frames = addFrames([], game.frames, game.ending);
  let [at, step, timer] = [0, 0, null];

  const isPlaying = () => slides[at].game && step < slides[at].game.frames.length - 1;

  const drawGame = (to) => {
    const { game, turn } = slides[at];
    const [frame, before] = [game.frames[to], to === step + 1 ? game.frames[step] : null];
    step = to;
    clearTimeout(timer);
    drawTable(game, frame, { losers: isPlaying() ? null : game.losers, before });
    drawChances(game, step, { hidesFuture: true });
    byId("gap").classList.toggle("absent", byId("legend").textContent.endsWith("%"));
    byId("caption").replaceChildren(element("span", "", ...words(frame.text, game.players)));
    const wait = step === 0 ? OPENING_MS : frame.move < turn - SLOW_MOVES ? QUICK_MS : SLOW_MS;
    timer = isPlaying() ? setTimeout(() => drawGame(step + 1), wait) : null;
  };

  const show = (number) => {
    at = Math.max(0, Math.min(slides.length - 1, number));
    const { game, contenders, entries } = slides[at];
    clearTimeout(timer);
    history.replaceState(null, "", `#${at}`);
    byId("opening").hidden = at > 0;
    byId("places").hidden = !entries;
    byId("banner").hidden = !entries;
    byId("game").hidden = !game;
    byId("leave").hidden = at < slides.length - 1;
    const out = slides.slice(0, at + 1).flatMap((slide) => slide.entries ?? []);
    for (const row of byId("places").children) {
      row.hidden = !out.includes(Number(row.dataset.entry));
      row.classList.toggle("latest", entries?.includes(Number(row.dataset.entry)) ?? false);
    }
    if (!game) return;
    const names = contenders.flatMap((seat) => [" against ", element("bdi", "name", game.players[seat])]);
    byId("between").replaceChildren(...names.slice(1));
    byId("ahead").textContent = byId("places").querySelector(`[data-entry="${slides[at + 1].entries[0]}"] .place`).textContent;
    game.seat = contenders[0];
    drawGame(0);
    for (const seat of document.querySelectorAll(".seat")) seat.classList.toggle("outsider", !contenders.includes(Number(seat.dataset.seat)));
  };

  // A browser may refuse, as a phone does, and the show then runs in its window.
  const fillScreen = () => document.documentElement.requestFullscreen?.().catch(() => {});

  const next = () => {
    if (at === 0) fillScreen();
    if (isPlaying()) drawGame(slides[at].game.frames.length - 1);
    else show(at + 1);
  };
  const back = () => show(at - 1);
  const pause = () => {
    if (timer) timer = clearTimeout(timer);
    else if (isPlaying()) drawGame(step + 1);
  };

  // Clickers send the page keys or the arrows, "b" or "." to blank the screen, and F5 to start.
  const KEYS = {
    ...{ pagedown: next, arrowright: next, arrowdown: next, " ": next },
    ...{ pageup: back, arrowleft: back, arrowup: back },
    ...{ b: pause, ".": pause, f: fillScreen, f5: fillScreen, home: () => show(0) },
  };
  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key.toLowerCase()];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) action(); // A button that is held down must not give the winner away.
  });
  document.addEventListener("click", (event) => event.target.closest("a") || event.detail > 1 || next());
  const followAddress = () => show(parseInt(location.hash.slice(1)) || 0);
  addEventListener("hashchange", followAddress);
  followAddress();
}
