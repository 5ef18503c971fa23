// Following edges up and down from a node, as `LineageGraph.upstream` and `downstream` do.

/** Breadth first. Gives each node's distance, and every edge, nearest first. */
function walk(start, edgesOf, end, companionOf = () => null) {
  const distances = new Map();
  const edges = [];
  const reach = (node, distance) => {
    if (!node || distances.has(node)) return;
    distances.set(node, distance);
    reach(companionOf(node), distance);
  };
  reach(start, 0);
  for (const [node, distance] of distances) {
    for (const edge of edgesOf(node)) {
      edges.push(edge);
      reach(edge[end], distance + 1);
    }
  }
  return { distances, edges, nodes: [...distances.keys()].slice(1) };
}

/** A `*` over a table with no schema carries this column too, though it cannot name it. */
function throughStar(node) {
  const star = node.dataset?.star;
  if (!star || node === star || node.isRows) return NONE;
  const named = new Set(
    node.outputs.filter(({ target }) => target.name === node.name).map(({ target }) => target.dataset),
  );
  return star.outputs
    .filter(({ target }) => !named.has(target.dataset))
    .map((edge) => ({ ...edge, source: node }));
}

function rowOutputsOf(node) {
  const star = node.isRows || node === node.dataset.star ? null : node.dataset.star;
  if (!star) return node.rowOutputs;
  return node.rowOutputs.concat(star.rowOutputs.map((edge) => ({ ...edge, source: node })));
}

function trace(start, withRows) {
  const followsRows = withRows && start.dataset;
  const rowsOf = ({ dataset }) => (followsRows && dataset.rows.inputs.length ? dataset.rows : null);
  const outputsOf = (node) => node.outputs.concat(throughStar(node), followsRows ? rowOutputsOf(node) : NONE);
  return {
    start,
    up: walk(start, (node) => node.inputs, "source", rowsOf),
    down: walk(start, outputsOf, "target"),
  };
}

/** The part of a trace nearest to its start that fits on `mostCards` cards, with a few rows on each. */
function nearest({ up, down }, mostCards) {
  const sides = [up, down].map(({ distances }) => distances.keys());
  const nodes = new Set();
  const cards = new Set();
  let edgeCount = 0;
  // The two sides take turns, so that a wide fan-out cannot crowd out the way to the sources.
  for (let turn = 0; sides.length && nodes.size < mostCards * 5 && edgeCount < mostCards * 30; turn++) {
    const at = turn % sides.length;
    const { value: node, done } = sides[at].next();
    if (done || (cards.size >= mostCards && !cards.has(node.dataset ?? node))) {
      sides.splice(at, 1);
    } else {
      edgeCount += Math.min(node.inputs.length, nodes.size);
      nodes.add(node);
      cards.add(node.dataset ?? node);
    }
  }
  const part = { nodes, edges: new Set(), cutAbove: new Set(), cutBelow: new Set() };
  for (const edge of up.edges.concat(down.edges)) {
    const [hasSource, hasTarget] = [nodes.has(edge.source), nodes.has(edge.target)];
    if (hasSource && hasTarget) part.edges.add(edge);
    else if (hasSource) part.cutBelow.add(edge.source);
    else if (hasTarget) part.cutAbove.add(edge.target);
  }
  part.whole = [...up.distances.keys(), ...down.nodes.filter((node) => !up.distances.has(node))];
  return part;
}
