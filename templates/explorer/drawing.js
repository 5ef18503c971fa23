// Puts a scene on the stage, lights what the pointer is over, and moves the focus along links.

let drawn = { scene: { links: NONE }, elementsOf: new Map(), nodeOf: new Map() };

function drawScene(scene, selected) {
  drawn = { scene, elementsOf: new Map(), nodeOf: new Map() };
  const register = (node, element, height) => {
    entry(drawn.elementsOf, node, () => []).push(element);
    drawn.nodeOf.set(element, node);
    if (height) element.style.height = `${height}px`;
    if (node === selected) element.setAttribute("aria-current", "true");
    if (scene.part?.cutAbove.has(node)) element.classList.add("cut-above");
    if (scene.part?.cutBelow.has(node)) element.classList.add("cut-below");
    return element;
  };
  const draw = (card) => {
    const element = card.draw(register);
    if (card.ports.has(selected)) element.classList.add("selected");
    element.style.cssText = `left: ${card.x}px; top: ${card.y}px; width: ${card.width}px; height: ${card.height}px`;
    return element;
  };
  // Cards outside the window are most of a long trace. They keep their place in the tab order, and wait a frame.
  const waiting = new Map();
  const sees = camera.sight();
  const inOrder = scene.cards.toSorted((a, b) => a.x - b.x || a.y - b.y);
  const cards = inOrder.map((card) =>
    sees(card) ? draw(card) : entry(waiting, card, () => document.createComment("")),
  );
  fill(world, svg("svg", { class: "links", "aria-hidden": "true" }, scene.links.map(drawLink)), cards);
  light(listedNodes(selection));
  world.ariaBusy = waiting.size > 0;
  if (waiting.size) afterPaint(() => drawn.scene === scene && drawWaiting(waiting, draw));
}

const afterPaint = (action) => requestAnimationFrame(() => setTimeout(action, 30));

function drawWaiting(waiting, draw) {
  for (const [card, placeholder] of waiting) placeholder.replaceWith(draw(card));
  light(listedNodes(selection));
  world.ariaBusy = false;
}

function drawLink(link) {
  const [x, y, size] = [link.to.card.x, link.to.card.y + link.to.y, 3 + (link.weight ?? 1) / 2];
  link.element = svg(
    "g",
    { class: `link ${link.style}${link.doubtful ? " doubtful" : ""}` },
    svg("title", {}, link.title),
    svg("path", { d: link.path, "stroke-width": link.weight }),
    svg("polygon", { points: `${x},${y} ${x - ARROW_LENGTH},${y - size} ${x - ARROW_LENGTH},${y + size}` }),
  );
  return link.element;
}

function legendOf({ links, isGrouped, part }) {
  if (isGrouped) {
    const present = new Set(project.datasets.map((dataset) => statusOf(dataset)[0]?.[1]));
    const tones = [
      ["bad", "failed"],
      ["pii", "pii"],
      ["warn", "warning or not exact"],
    ].filter(([tone]) => present.has(tone));
    return [
      ...tones.map(([tone, text]) => el("span", el("i.cell", { "data-tone": tone }), text)),
      el("span.hint", "Point at a dataset to light its lineage"),
    ];
  }
  const styles = new Set([
    ...links.map((link) => link.style),
    ...[...(part?.nodes ?? NONE)].flatMap(kindsOf),
  ]);
  return [
    Object.keys(KIND_SIGNS)
      .filter((kind) => styles.has(kind))
      .map((kind) => el("span", kindSign(kind), kind)),
    styles.has("row-input") && el("span", el("i.stroke.row-input"), "row input"),
    links.some((link) => link.doubtful) && el("span", el("i.stroke.doubtful"), "inferred or unknown"),
  ];
}

/** Dims all but `nodes` and the links between them. With no nodes, dims nothing. */
function light(nodes) {
  for (const element of world.querySelectorAll(".lit")) element.classList.remove("lit");
  world.classList.toggle("dimmed", Boolean(nodes));
  if (!nodes) return;
  for (const node of nodes)
    for (const element of drawn.elementsOf.get(node) ?? NONE) element.classList.add("lit");
  for (const { ends, element } of drawn.scene.links) {
    if (ends.length && ends.every((node) => nodes.has(node))) element.classList.add("lit");
  }
}

/** The node, with all that is above and below it on the stage. */
function lineageOnStage(node) {
  const edges = drawn.scene.links.map(({ ends: [source, target] }) => ({ source, target }));
  const follow = (from, to) => {
    const leaving = grouped(edges, (edge) => edge[from]);
    return walk(node, (each) => leaving.get(each) ?? NONE, to);
  };
  const isLinked =
    !drawn.scene.isGrouped && edges.some(({ source, target }) => source === node || target === node);
  const { up, down } = isLinked
    ? { up: follow("target", "source"), down: follow("source", "target") }
    : trace(node, false);
  const nodes = [node, ...up.nodes, ...down.nodes];
  return new Set(
    nodes.flatMap((each) => [each, ...(each.dataset ? [each.dataset] : (each.columns ?? NONE))]),
  );
}

let hoverTimer;
let lastHovered;

// The short wait keeps the stage from flickering as the pointer crosses it.
function hover(element) {
  const node = drawn.nodeOf.get(element?.closest("a"));
  if (node === lastHovered) return;
  lastHovered = node;
  clearTimeout(hoverTimer);
  hoverTimer = setTimeout(
    () => light(node && drawn.elementsOf.has(node) ? lineageOnStage(node) : listedNodes(selection)),
    120,
  );
}

viewport.addEventListener(
  "pointermove",
  (event) => event.pointerType === "mouse" && !event.buttons && hover(event.target),
);
viewport.addEventListener("pointerleave", () => hover(null));

/** Up and down go through the cards in order; left and right follow a link. */
function moveFocus(right, down) {
  const current = document.activeElement;
  if (down) {
    const stops = [...world.querySelectorAll("a:not(.cell)")];
    stops[stops.indexOf(current) + down]?.focus();
    return;
  }
  const [near, far] = right > 0 ? [0, 1] : [1, 0];
  const node = drawn.nodeOf.get(current);
  const leaves = (from) =>
    drawn.scene.links.find(({ ends }) => from && ends[near] === from && ends[far] !== from);
  const link = leaves(node) ?? leaves(node?.dataset);
  if (link) drawn.elementsOf.get(link.ends[far])?.[0].focus();
}
