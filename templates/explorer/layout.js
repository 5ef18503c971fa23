// Places cards in layers from left to right, and routes links so that none crosses a card.
//
// A link curves only in the gap between two layers. It crosses a layer along a lane, which is stacked
// among that layer's cards like one more of them. Links that leave the same port share their lanes.

const LAYER_GAP = 56;
const CARD_GAP = 18;
const LANE_GAP = 9;
const TURN = 26;

/** Cards have `rank`, `width` and `height`; links join ports, `{ card, y }`. Sets `x`, `y` and `path`. */
function layOut(cards, links) {
  const linked = new Set(links.flatMap(({ from, to }) => [from.card, to.card]));
  const layers = assignLayers(cards.filter((card) => linked.has(card)), links);
  addLanes(layers, links);
  orderLayers(layers);
  alignLayers(layers);
  const width = spreadLayers(layers);
  for (const link of links) link.path = route(link);
  const height = largest(layers.flat(), (item) => item.y + item.height);
  return shelve(cards.filter((card) => !linked.has(card)), width, height);
}

const goesForward = ({ from, to }) => from.card.rank < to.card.rank;

function assignLayers(cards, links) {
  cards.sort((a, b) => a.rank - b.rank);
  for (const card of cards) Object.assign(card, { layer: 0, reads: new Set(), readers: new Set(), left: [], right: [] });
  for (const { from, to } of links.filter(goesForward)) {
    to.card.reads.add(from.card);
    from.card.readers.add(to.card);
  }
  for (const card of cards) card.layer = largest([...card.reads], (source) => source.layer + 1);
  // A card moves up to its readers where that shortens more links than it lengthens.
  for (const card of cards.toReversed()) {
    if (card.readers.size > card.reads.size) card.layer = [...card.readers].reduce((least, { layer }) => Math.min(least, layer), Infinity) - 1;
  }
  const layers = Array.from({ length: largest(cards, (card) => card.layer + 1) }, () => []);
  for (const card of cards) layers[card.layer].push(card);
  return layers;
}

function addLanes(layers, links) {
  const lanesOf = new Map();
  const newLane = (layer) => {
    const lane = { isLane: true, layer, height: 0, left: [], right: [] };
    layers[layer].push(lane);
    return { card: lane, y: 0 };
  };
  for (const link of links) {
    const [first, last] = [link.from.card.layer, link.to.card.layer];
    const step = first < last ? 1 : -1;
    const lanes = entry(lanesOf, link.from, () => new Map());
    let previous = link.from;
    link.lanes = [];
    // A link that closes a cycle turns round, and passes its own cards' layers on the way back.
    for (let layer = step > 0 ? first + 1 : first; step > 0 ? layer < last : layer >= last; layer += step) {
      if (!lanes.has(layer)) {
        lanes.set(layer, newLane(layer));
        tie(previous, lanes.get(layer));
      }
      previous = lanes.get(layer);
      link.lanes.push(previous.card);
    }
    tie(previous, link.to);
  }
}

/** Notes that two ports would like to be level. A lane that turns round stays next to its card. */
function tie(one, other) {
  const [a, b] = one.card.layer <= other.card.layer ? [one, other] : [other, one];
  if (a.card.layer === b.card.layer) {
    const [lane, card] = a.card.isLane ? [a.card, b.card] : [b.card, a.card];
    lane.beside ??= card;
  } else {
    a.card.right.push({ item: b.card, offset: b.y - a.y, y: b.y });
    b.card.left.push({ item: a.card, offset: a.y - b.y, y: a.y });
  }
}

/** Barycentre sweeps, which untangle most crossings. */
function orderLayers(layers) {
  const number = (layer) => layer.forEach((item, at) => (item.order = at / layer.length));
  layers.forEach(number);
  for (const side of ["left", "right", "left", "right", "left"]) {
    for (const layer of side === "left" ? layers : layers.toReversed()) {
      for (const item of layer) {
        const orderOf = ({ item: { order, height, layer }, y }) => order + y / (height + 1) / layers[layer].length;
        item.key = item[side].length ? sum(item[side], orderOf) / item[side].length : item.order;
      }
      for (const item of layer) if (item.beside) item.key = item.beside.key + 1e-9;
      number(layer.sort((a, b) => a.key - b.key));
    }
  }
}

function alignLayers(layers) {
  for (const layer of layers) stack(layer, () => 0);
  for (const sides of [["left"], ["right"], ["left"], ["right", "left"], ["left", "right"], ["right", "left"]]) {
    for (const layer of sides[0] === "left" ? layers : layers.toReversed()) {
      stack(layer, (item) => {
        const ties = sides.flatMap((side) => item[side]);
        return ties.length ? sum(ties, (tied) => tied.item.y + tied.offset) / ties.length : item.y;
      });
    }
  }
  const items = layers.flat();
  const top = items.reduce((least, item) => Math.min(least, item.y), Infinity);
  for (const item of items) item.y = Math.round(item.y - top);
}

/** Puts items as near their wishes as their order allows: those that would collide move as one block. */
function stack(layer, wishOf) {
  const blocks = [];
  let offset = 0;
  const offsets = layer.map((item, at) => {
    const above = layer[at - 1];
    if (above) offset += above.height + (above.isLane && item.isLane ? LANE_GAP : CARD_GAP);
    const block = { total: wishOf(item) - offset, count: 1 };
    while (blocks.length && blocks.at(-1).total / blocks.at(-1).count > block.total / block.count) {
      const { total, count } = blocks.pop();
      block.total += total;
      block.count += count;
    }
    blocks.push(block);
    return offset;
  });
  let at = 0;
  for (const { total, count } of blocks) {
    for (const end = at + count; at < end; at++) layer[at].y = total / count + offsets[at];
  }
}

/** Cards of a layer share a width. Steep links get a wider gap, so that they stay apart. */
function spreadLayers(layers) {
  let x = 0;
  let right = 0;
  for (const layer of layers) {
    const width = Math.ceil(largest(layer, (item) => item.width ?? 0));
    for (const item of layer) Object.assign(item, { x, width });
    const rise = largest(layer, (item) => largest(item.right, (tied) => Math.abs(tied.item.y + tied.offset - item.y)));
    right = x + width;
    x = right + Math.round(clamp(rise / 6, LAYER_GAP, 4 * LAYER_GAP));
  }
  return right;
}

function route({ from, to, lanes }) {
  const forward = from.card.layer < to.card.layer;
  let [x, y] = [from.card.x + from.card.width, from.card.y + from.y];
  let path = `M${x} ${y}`;
  const curveTo = (endX, endY) => {
    const bend = endX === x ? x + (path.includes("H") ? -TURN : TURN) : (x + endX) / 2;
    path += `C${bend} ${y} ${bend} ${endY} ${endX} ${endY}`;
    [x, y] = [endX, endY];
  };
  for (const lane of lanes) {
    curveTo(forward ? lane.x : lane.x + lane.width, lane.y);
    x = forward ? lane.x + lane.width : lane.x;
    path += `H${x}`;
  }
  curveTo(to.card.x, to.card.y + to.y);
  return path;
}

/** Cards with no link go in rows under the rest. Gives the size of the whole. */
function shelve(cards, width, height) {
  const cardWidth = Math.ceil(largest(cards, (card) => card.width));
  const pitch = cardWidth + CARD_GAP;
  const squarish = Math.sqrt((1.4 * sum(cards, (card) => card.height + CARD_GAP)) / pitch);
  const across = Math.max(1, Math.floor((width + CARD_GAP) / pitch), Math.round(squarish));
  for (let first = 0; first < cards.length; first += across) {
    const row = cards.slice(first, first + across);
    const y = height && height + CARD_GAP * (first ? 1 : 2);
    row.forEach((card, at) => Object.assign(card, { x: at * pitch, y, width: cardWidth }));
    height = y + largest(row, (card) => card.height);
    width = Math.max(width, row.length * pitch - CARD_GAP);
  }
  return { width, height };
}
