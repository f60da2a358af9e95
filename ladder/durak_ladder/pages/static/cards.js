// Draws playing cards as SVG, from the shapes defined in the table's template.
"use strict";
const shape = (tag, attributes, ...children) => {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
};

const drawCard = (() => {
  const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
  const RANKS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
  const sides = (...rows) => rows.flatMap((y) => [[-14, y], [14, y]]);
  const PIPS = {
    6: sides(-38, 0, 38),
    7: [...sides(-38, 0, 38), [0, -19]],
    8: [...sides(-38, 0, 38), [0, -19], [0, 19]],
    9: [...sides(-42, -14, 14, 42), [0, 0]],
    T: [...sides(-42, -14, 14, 42), [0, -28], [0, 28]],
  };

  const box = (width, height, attributes) =>
    shape("rect", { x: -width / 2, y: -height / 2, width, height, ...attributes });
  const bothWays = (draw) => [draw(), shape("g", { transform: "rotate(180)" }, draw())];

  const face = ([rank, suit]) => {
    const pip = (x, y, size) =>
      shape("use", {
        href: `#suit-${suit}`,
        transform: `translate(${x} ${y}) scale(${size}) rotate(${y > 0 ? 180 : 0})`,
      });
    const index = rank === "T" ? { textLength: 22, lengthAdjust: "spacingAndGlyphs" } : {};
    const corners = bothWays(() =>
      shape("g", {}, shape("text", { x: -36, y: -46, ...index }, rank.replace("T", "10")), pip(-36, -32, 0.85)),
    );
    if (rank === "A") return [...corners, pip(0, 0, 2.5)];
    if (rank in PIPS) return [...corners, ...PIPS[rank].map(([x, y]) => pip(x, y, 0.95))];
    const court = bothWays(() => shape("use", { href: `#court-${rank}` }));
    return [box(48, 108, { class: "frame", rx: 3 }), ...court, ...corners];
  };

  // `name` is as in "7H", or null for the back of a card.
  return (name) =>
    shape(
      "svg",
      {
        class: name ? `card suit-${name[1]}` : "card face-down",
        viewBox: "-50 -70 100 140",
        role: "img",
        "aria-label": name ? `${RANKS[name[0]] ?? name[0]} of ${SUITS[name[1]]}` : "hidden card",
        ...(name && { "data-card": name }),
      },
      box(99, 139, { class: "paper", rx: 8 }),
      ...(name ? face(name) : [box(86, 126, { fill: "url(#weave)", rx: 4 })]),
    );
})();
