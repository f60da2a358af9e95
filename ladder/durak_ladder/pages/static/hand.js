// Turns the visitor's taps and keys into moves. It marks the legal moves but sends any other
// too, as the server can say which rule that move breaks.
"use strict";
const makeHand = ({ onMove, onLift, onHint }) => {
  const DOUBLE_CLICK_MS = 500;
  let legal = [];
  let picked = []; // These cards begin a lead, which may yet get more.
  let liftedAt = 0;

  const buttons = () => [...byId("near").querySelectorAll("button")];
  const movesWith = (card) => legal.filter((move) => cardsIn(move).includes(card));

  const mark = () => {
    for (const button of buttons()) {
      button.classList.toggle("legal", movesWith(button.value).length > 0);
      button.classList.toggle("barred", legal.length > 0 && !movesWith(button.value).length);
      button.ariaPressed = movesWith(button.value).length > 1 ? picked.includes(button.value) : null;
      button.ariaDescription = movesWith(button.value).length ? "can be played" : null;
    }
    byId("lead").ariaDisabled = !picked.length;
    byId("lead").textContent = picked.length ? `Lead ${picked.length} card${picked.length > 1 ? "s" : ""}` : "Lead";
    for (const move of ["take", "pass"]) byId(move).ariaDisabled = !legal.includes(move);
    byId("hint").disabled = !legal.length;
  };

  const play = (move) => legal.length && move && onMove(move);

  const choose = (card) => {
    if (movesWith(card).length < 2) return play(card);
    if (card === picked.at(-1) && performance.now() - liftedAt < DOUBLE_CLICK_MS) return actions.lead();
    liftedAt = picked.includes(card) ? 0 : performance.now();
    const twins = picked.filter((other) => other[0] === card[0] && other !== card);
    picked = picked.includes(card) ? twins : [...twins, card];
    onLift(picked);
    return mark();
  };

  const shiftFocus = (by) => {
    const all = buttons();
    const at = all.indexOf(document.activeElement);
    (at < 0 ? (all.find((button) => button.matches(".legal")) ?? all[0]) : all.at((at + by) % all.length))?.focus();
  };

  const actions = {
    lead: () => play(legal.find((move) => `${cardsIn(move).sort()}` === `${picked.toSorted()}`)),
    take: () => play("take"),
    pass: () => play("pass"),
    hint: () => legal.length && onHint(),
  };
  const KEYS = {
    arrowleft: () => shiftFocus(-1),
    arrowright: () => shiftFocus(1),
    l: actions.lead,
    t: actions.take,
    p: actions.pass,
    h: actions.hint,
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key.toLowerCase()];
    // A key that is held down must not make a second move.
    if (event.repeat && /^(enter| |l|t|p)$/i.test(event.key)) return event.preventDefault();
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    return action();
  });

  return {
    holder: (card) =>
      Object.assign(element("button", "", card), { type: "button", value: card.dataset.card, onclick: () => choose(card.dataset.card) }),
    // If `draw` takes away the card that has the focus, the card in its place gets it.
    keepingFocus(draw) {
      const at = buttons().indexOf(document.activeElement);
      draw();
      if (at >= 0 && !buttons().includes(document.activeElement)) (buttons()[at] ?? buttons().at(-1))?.focus({ preventScroll: true });
    },
    allow(moves) {
      if (`${moves}` !== `${legal}`) [legal, picked] = [moves, []];
      mark();
    },
  };
};
