// Places cards in layers from left to right, leaving room so that no link has to cross a card.
//
// A link curves only in the gap between two layers. It crosses a layer along a lane, which is stacked
// among that layer's cards like one more of them. Links that leave the same port share their lanes.

const CARD_GAP = 18;
const LANE_GAP = 9;

/** Cards have `rank`, `width` and `height`; links join ports, `{ card, y }`. Sets `x`, `y` and `path`. */
function layOut({ cards, links, isGrouped }, room) {
  const linked = new Set(links.flatMap(({ from, to }) => [from.card, to.card]));
  const layers = assignLayers(
    cards.filter((card) => linked.has(card)),
    links,
  );
  const segments = addLanes(layers, links);
  if (isGrouped) alignHeads(layers);
  else alignLayers(orderLayers(layers));
  const top = layers.flat().reduce((least, item) => Math.min(least, item.y), Infinity);
  for (const item of layers.flat()) item.y = Math.round(item.y - top);
  const width = spreadLayers(layers, segments);
  for (const link of links) link.path = route(link);
  const height = largest(layers.flat(), (item) => item.y + item.height);
  return shelve(
    cards.filter((card) => !linked.has(card)),
    width,
    height,
    room,
  );
}

const gapBetween = (above, below) => (above.isLane && below.isLane ? LANE_GAP : CARD_GAP);
const goesForward = ({ from, to }) => from.card.rank < to.card.rank;

function assignLayers(cards, links) {
  cards.sort((a, b) => a.rank - b.rank);
  for (const card of cards)
    Object.assign(card, { layer: 0, reads: new Set(), readers: new Set(), left: [], right: [] });
  for (const { from, to } of links.filter(goesForward)) {
    to.card.reads.add(from.card);
    from.card.readers.add(to.card);
  }
  for (const card of cards) card.layer = largest([...card.reads], (source) => source.layer + 1);
  // A card moves up to its readers where that shortens more links than it lengthens.
  for (const card of cards.toReversed()) {
    if (card.readers.size > card.reads.size)
      card.layer = [...card.readers].reduce((least, { layer }) => Math.min(least, layer), Infinity) - 1;
  }
  const layers = Array.from({ length: largest(cards, (card) => card.layer + 1) }, () => []);
  for (const card of cards) layers[card.layer].push(card);
  return layers;
}

/** Gives the segments: each pair of ports, from left to right, that a link joins across a gap. */
function addLanes(layers, links) {
  const segments = [];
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
        tie(previous, lanes.get(layer), segments);
      }
      previous = lanes.get(layer);
      link.lanes.push(previous);
    }
    tie(previous, link.to, segments);
  }
  return segments;
}

/** Notes that two ports would like to be level. A lane that turns round stays next to its card. */
function tie(one, other, segments) {
  const [a, b] = one.card.layer <= other.card.layer ? [one, other] : [other, one];
  if (a.card.layer === b.card.layer) {
    const [lane, card] = a.card.isLane ? [a.card, b.card] : [b.card, a.card];
    lane.beside ??= card;
  } else {
    segments.push([a, b]);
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
        const orderOf = ({ item: { order, height, layer }, y }) =>
          order + y / (height + 1) / layers[layer].length;
        item.key = item[side].length ? sum(item[side], orderOf) / item[side].length : item.order;
      }
      for (const item of layer) if (item.beside) item.key = item.beside.key + 1e-9;
      number(layer.sort((a, b) => a.key - b.key));
    }
  }
  return layers;
}

function alignLayers(layers) {
  for (const layer of layers) stack(layer, () => 0);
  for (const sides of [
    ["left"],
    ["right"],
    ["left"],
    ["right", "left"],
    ["left", "right"],
    ["right", "left"],
  ]) {
    for (const layer of sides[0] === "left" ? layers : layers.toReversed()) {
      stack(layer, (item) => {
        const ties = sides.flatMap((side) => item[side]);
        return ties.length ? sum(ties, (tied) => tied.item.y + tied.offset) / ties.length : item.y;
      });
    }
  }
  layers.forEach(straighten);
}

/** Group cards are tall and are linked at their heads, so they stand level and lanes pass over them. */
function alignHeads(layers) {
  for (const layer of layers) {
    stack(
      layer.sort((a, b) => Boolean(b.isLane) - Boolean(a.isLane)),
      () => 0,
    );
    const { y } = layer.find((item) => !item.isLane) ?? layer.at(-1);
    for (const item of layer) item.y -= y;
  }
  layers.forEach(straighten);
}

/** Puts items as near their wishes as their order allows: those that would collide move as one block. */
function stack(layer, wishOf) {
  const blocks = [];
  let offset = 0;
  const offsets = layer.map((item, at) => {
    const above = layer[at - 1];
    if (above) offset += above.height + gapBetween(above, item);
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

/** Levels an item with its one predecessor where there is room, which takes the small kinks out of links. */
function straighten(layer) {
  const gap = (above, below) => above.y + above.height + gapBetween(above, below);
  layer.forEach((item, at) => {
    if (item.left.length !== 1) return;
    const [above, below] = [layer[at - 1], layer[at + 1]];
    const y = item.left[0].item.y + item.left[0].offset;
    const fits = (!above || y >= gap(above, item)) && (!below || below.y >= gap({ ...item, y }, below));
    if (fits && (item.isLane || Math.abs(y - item.y) < LAYER_GAP)) item.y = y;
  });
}

/** Cards of a layer share a width. Steep curves and trunks get a wider gap, so that they stay apart. */
function spreadLayers(layers, segments) {
  const leaving = grouped(segments, ([from]) => from.card.layer);
  let x = 0;
  let right = 0;
  layers.forEach((layer, at) => {
    const width = Math.ceil(largest(layer, (item) => item.width ?? 0));
    for (const item of layer) Object.assign(item, { x, width });
    right = x + width;
    x = right + layGap(leaving.get(at) ?? NONE, right);
  });
  return right;
}

/** Cards with no link go in rows under the rest, at most `room` wide unless the rest is wider. */
function shelve(cards, width, height, room) {
  const cardWidth = Math.ceil(largest(cards, (card) => card.width));
  const pitch = cardWidth + CARD_GAP;
  const across = Math.max(1, Math.floor((Math.max(width, room) + CARD_GAP) / pitch));
  for (let first = 0; first < cards.length; first += across) {
    const row = cards.slice(first, first + across);
    const y = height && height + CARD_GAP * (first ? 1 : 2);
    row.forEach((card, at) => Object.assign(card, { x: at * pitch, y, width: cardWidth }));
    height = y + largest(row, (card) => card.height);
    width = Math.max(width, row.length * pitch - CARD_GAP);
  }
  return { width, height };
}
