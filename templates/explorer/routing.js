// The paths of links, once layout.js has placed cards and lanes.

const LAYER_GAP = 56;
const TRUNK_GAP = 8;
const TURN = 26;
const CORNER = 10;
const ARROW_LENGTH = 7;
const FEWEST_ON_TRUNK = 8;

const heightOf = (port) => port.card.y + port.y;

/** Gives a gap's width. Many curves at one port would blur, so they branch off one upright trunk. */
function layGap(segments, left) {
  const hubs = (end, among) =>
    [...grouped(among, (ports) => ports[end])].filter(([, { length }]) => length >= FEWEST_ON_TRUNK);
  const [outgoing, free] = [hubs(0, segments).map(([port]) => port), (ports) => !outgoing.includes(ports[0])];
  const incoming = hubs(1, segments.filter(free)).map(([port]) => port);
  const curves = segments.filter((ports) => free(ports) && !incoming.includes(ports[1]));
  const rise = largest(curves, ([from, to]) => Math.abs(heightOf(to) - heightOf(from)));
  const width =
    Math.round(clamp(rise / 5, LAYER_GAP, 3 * LAYER_GAP)) + (outgoing.length + incoming.length) * TRUNK_GAP;
  outgoing.forEach((port, at) => (port.trunkAfter = left + TURN + at * TRUNK_GAP));
  incoming.forEach((port, at) => (port.trunkBefore = left + width - TURN - at * TRUNK_GAP));
  return width;
}

function route({ from, to, lanes }) {
  const isForward = from.card.layer < to.card.layer;
  let [x, y] = [from.card.x + from.card.width, heightOf(from)];
  let path = `M${x} ${y}`;
  let previous = from;
  for (const port of [...lanes, to]) {
    const [left, right] = [port.card.x, port.card.x + port.card.width];
    const endX = port === to ? left - ARROW_LENGTH : isForward ? left : right;
    const trunk = isForward && (previous.trunkAfter ?? port.trunkBefore);
    const turn = port === to ? endX - TURN : x + TURN;
    const bend = previous.card.layer === port.card.layer ? turn : (x + endX) / 2;
    path += trunk
      ? elbow(trunk, y, endX, heightOf(port))
      : `C${bend} ${y} ${bend} ${heightOf(port)} ${endX} ${heightOf(port)}`;
    [x, y, previous] = [isForward ? right : left, heightOf(port), port];
    if (port !== to) path += `H${x}`;
  }
  return path;
}

function elbow(x, startY, endX, endY) {
  const down = clamp((endY - startY) / 2, -CORNER, CORNER);
  return `H${x - CORNER}Q${x} ${startY} ${x} ${startY + down}V${endY - down}Q${x} ${endY} ${x + CORNER} ${endY}H${endX}`;
}
