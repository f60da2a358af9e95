// Shows a replay's mistakes and chances. A game's `analysis` holds them or their address, or is null.
"use strict";
const commentary = (() => {
  const TRIES = 40;
  const RESULTS = { 0: "loses", 0.5: "draws", 1: "wins" };
  let waiting = "Looking for mistakes…";

  const percent = (score) => `${Math.round(100 * score)}%`;
  const stepOf = (game, move) => game.frames.findIndex((frame) => frame.move === move);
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
    return [element("b", "bad", mistake.proven ? "A proven mistake:" : "A likely mistake:"), ...words(text, players)];
  };

  const drawChances = (state) => {
    const { game, step, seat } = state;
    const across = (at) => (100 * at) / Math.max(1, game.frames.length - 1);
    const isShown = (at) => seat === null || at <= step;
    // A seat sees only its own chances, as a rival's would tell how good the hidden hand is.
    const players = seat === null ? [...game.players.keys()] : [seat];
    const points = (seat === null ? game.analysis.chances : game.analysis.own[seat])
      .map((point) => ({ ...point, at: game.frames.findLastIndex((frame) => frame.move === point.move) }))
      .filter(({ at }) => isShown(at));
    const height = (player, at) => {
      const known = points.filter(({ scores }) => player in scores);
      const left = known.findLast((point) => point.at <= at) ?? known[0];
      const right = known.find((point) => point.at > at) ?? left;
      const share = right === left ? 0 : (at - left.at) / (right.at - left.at);
      return 100 - 100 * (left.scores[player] + share * (right.scores[player] - left.scores[player]));
    };
    // A line breaks off at a point without an estimate.
    const lines = players.map((player) => {
      const stroke = ({ at, scores }, index) =>
        player in scores ? `${points[index - 1]?.scores[player] >= 0 ? "L" : "M"}${across(at)},${100 - 100 * scores[player]}` : "";
      return shape("path", { class: `seat-${player}`, d: points.map(stroke).join("") });
    });
    const dots = mistakesFor(state)
      .map((mistake) => [mistake.seat, stepOf(game, mistake.move)])
      .filter(([, at]) => isShown(at))
      .map(([player, at]) => shape("circle", { class: `seat-${player}`, cx: `${across(at)}%`, cy: `${height(player, at)}%`, r: 4 }));
    const solved = points.filter((point) => point.proven).map(({ at }) => across(at));
    const [from, to] = [solved[0] ?? 0, solved.at(-1) ?? 0];
    byId("chances").replaceChildren(
      shape("rect", { x: `${from}%`, width: `${to - from}%`, height: "100%" }),
      ...[0, 50, 100].flatMap((y) => [
        shape("line", { x2: "100%", y1: `${y}%`, y2: `${y}%` }),
        shape("text", { x: -6, y: `${y}%` }, `${100 - y}%`),
      ]),
      shape("line", { class: "now", x1: `${across(step)}%`, x2: `${across(step)}%`, y2: "100%" }),
      shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines),
      ...dots,
    );
    const now = points.findLast(({ at }) => at <= step);
    const key = (player) => {
      const chance = element("b", "", now?.scores[player] >= 0 ? percent(now.scores[player]) : "–");
      return element("li", `seat-${player}`, element("bdi", "name", game.players[player]), chance);
    };
    byId("legend").replaceChildren(...players.map(key));
    byId("knowing").textContent = seat === null ? "with all hands known" : "by what this seat could know";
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
      if (!analysis?.chances) return byId("verdict").replaceChildren(waiting);
      const mistake = mistakeAt(state, frames[state.step]);
      byId("verdict").replaceChildren(...verdict(state, mistake));
      for (const card of cardsIn(mistake?.better)) {
        byId("felt").querySelector(`.hand [data-card="${card}"]`)?.classList.add("better");
      }
      return drawChances(state);
    },
  };
})();
