// Shows a replay's mistakes and chances. A game's `analysis` holds them or their address, or is null.
"use strict";
const commentary = (() => {
  const TRIES = 40;
  const RESULTS = { 0: "loses", 0.5: "draws", 1: "wins" };
  let waiting = "Looking for mistakes…";

  // A seat sees only its own mistakes, as a rival's better move would give that rival's hand away.
  const mistakesFor = ({ game, seat }) =>
    (game.analysis?.mistakes ?? []).filter((mistake) => seat === null || mistake.seat === seat);
  const mistakeAt = (state, frame) =>
    frame.settled ? undefined : mistakesFor(state).find((mistake) => mistake.move === frame.move);

  const fetchFor = async (game) => {
    for (let tries = 0; typeof game.analysis === "string" && tries < TRIES; tries += 1) {
      const response = await fetch(game.analysis).catch(() => null);
      if (!response?.ok) break;
      if (response.status === 200) game.analysis = await response.json();
      else await new Promise((resolve) => setTimeout(resolve, 1000));
    }
    waiting = "This game cannot be analysed just now. Reload the page later.";
  };

  const verdict = (state, mistake) => {
    const { players } = state.game;
    if (!mistake) {
      const count = mistakesFor(state).length;
      const whose = state.seat === null ? "" : " by this seat";
      return [count ? `${count} mistake${count > 1 ? "s" : ""}${whose} in this game.` : `No mistake${whose} was found.`];
    }
    const worth = (score) => (mistake.proven ? `${RESULTS[score]} with best play` : `scores about ${percent(score)}`);
    const text = ` ${mistake.played} ${worth(mistake.after)}. Better: ${mistake.better}, which ${worth(mistake.before)}.`;
    const whose = element("bdi", "name", players[mistake.seat]);
    return [element("b", "bad", `A ${mistake.proven ? "proven" : "likely"} mistake by `, whose, ":"), ...words(text, players)];
  };

  return {
    fetchFor,

    markLine(item, state, frame) {
      const mistake = mistakeAt(state, frame);
      if (!mistake) return;
      item.classList.add("mistake");
      item.querySelector(".words").append(element("span", "better", ...words(`Better: ${mistake.better}`, state.game.players)));
    },

    nextMistake(state) {
      const steps = mistakesFor(state).map((mistake) => stepOf(state.game, mistake.move));
      return steps.find((step) => step > state.step) ?? steps[0] ?? state.step;
    },

    draw(state) {
      const { analysis, frames } = state.game;
      byId("commentary").hidden = !analysis;
      byId("mistake").hidden = !mistakesFor(state).length;
      const mistake = mistakeAt(state, frames[state.step]);
      for (const card of byId("felt").querySelectorAll(".hand [data-card]")) {
        card.classList.toggle("better", cardsIn(mistake?.better).includes(card.dataset.card));
      }
      if (!analysis?.chances) return byId("verdict").replaceChildren(waiting);
      byId("verdict").replaceChildren(...verdict(state, mistake));
      byId("knowing").textContent = state.seat === null ? "with all hands known" : "by what this seat could know";
      return drawChances(state.game, state.step, { seat: state.seat, mistakes: mistakesFor(state) });
    },
  };
})();
