// What the stage shows for a selection: cards, and links between their ports.

const MOST_DRAWN_WHOLE = 300;
const FEW_DATASETS = 20;
const MOST_COLUMNS_ON_CARD = 24;

const laidOut = (scene) => Object.assign(scene, layOut(scene, camera.room().width / OVERVIEW_SCALE));

const isReadable = (scene) => camera.scaleToFit(scene) >= OVERVIEW_SCALE;

/** The most detailed overview that is still readable in the window, unless the reader chose a `view`. */
function overviewScene(view) {
  const { length } = project.datasets;
  if (length <= MOST_DRAWN_WHOLE && view !== "groups") {
    const nodes = [...project.datasets, ...project.exposures];
    const edges = nodes.flatMap((node) => node.inputs);
    const shut = laidOut(datasetScene(nodes, edges, () => false));
    if (isReadable(shut)) return [laidOut(datasetScene(nodes, edges, () => true)), shut].find(isReadable);
    if (view === "graph" || (length <= FEW_DATASETS && camera.scaleToFit(shut) >= 0.55)) return shut;
  }
  for (const shape of GROUP_SHAPES) {
    const linked = laidOut(groupScene(shape));
    if (isReadable({ ...linked, height: 0 })) return linked;
  }
  return laidOut({ ...groupScene(GROUP_SHAPES[0]), links: NONE });
}

function traceScene(path, mostCards) {
  const part = nearest(path, mostCards);
  const scene = path.start.dataset
    ? columnScene(part)
    : datasetScene([...part.nodes], [...part.edges], (dataset) => dataset === path.start);
  return laidOut({ ...scene, part });
}

function datasetScene(nodes, edges, isOpen) {
  const cards = nodes.map((node) => {
    const columns = (isOpen(node) && node.columns) || NONE;
    const shown =
      columns.length > MOST_COLUMNS_ON_CARD + 1 ? columns.slice(0, MOST_COLUMNS_ON_CARD) : columns;
    return datasetCard(node, shown, { hidden: columns.length - shown.length });
  });
  return { cards, links: linksOf(cards, edges) };
}

function columnScene({ nodes, edges }) {
  const datasets = distinct([...nodes].map((node) => node.dataset));
  const cards = datasets.map((dataset) => {
    const rows = [...dataset.columns, dataset.rows].filter((node) => nodes.has(node));
    return datasetCard(dataset, rows, { withLogic: true });
  });
  return { cards, links: linksOf(cards, [...edges]) };
}

/** A column that plays two parts has two edges, but one link. */
function linksOf(cards, edges) {
  const ports = new Map(cards.flatMap((card) => [...card.ports]));
  return [...grouped(edges, (edge) => edge.source).values()].flatMap((leaving) =>
    [...grouped(leaving, (edge) => edge.target).values()].map((parallel) => {
      const { source, target, kind } = parallel.find((edge) => edge.kind !== "conditional") ?? parallel[0];
      return {
        from: ports.get(source),
        to: ports.get(target),
        ends: [source, target],
        style: target.dataset ? kindClass(kind) : "reads",
        doubtful: isDoubtful(target.certainty),
        title: distinct(parallel.map((edge) => edge.kind)).join(", "),
      };
    }),
  );
}
