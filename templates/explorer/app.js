// Ties the parts together: shows the selection, follows links, and handles keys.

const FIRST_CARDS = 60;

/** The trace of the selected node, with its reach. */
let path;

/** The width that the graph was laid out for. A notebook's frame may get its size only while that is under way. */
let stageWidth;

function go(address) {
  if (!isEmbedded && address !== (location.hash || "#")) history.pushState(null, "", address);
  show(address, false);
}

function show(address, isReturn) {
  markPlace();
  const region = bookmark.focus?.region;
  selection = selectionAt(address);
  openBookmark(addressOf(selection), isReturn);
  const { node, rows } = selection;
  path = node && trace(node, rows);
  if (path) path.reach = reachOf(path);
  document.title = `${node ? fullName(node) : project.name} · lineage`;
  byId("rows").checked = rows;
  byId("rows-switch").hidden = !node?.dataset;
  fill(byId("crumbs"), crumbsOf(node));
  fill(world);
  showPanel(path);
  scrollPanelToBookmark();
  showStage();
  if (document.activeElement === byId("rows") && node?.dataset) return;
  if (bookmark.focus) focusOn(bookmark.focus);
  else if (region === "panel") focusOn({ region });
  else if (region) focusOnGraph();
}

const focusOnGraph = () => focusOn({ region: "viewport", href: addressOf({ node: selection.node }) });

function showStage() {
  stageWidth = viewport.clientWidth;
  const scene = path ? traceScene(path, bookmark.mostCards ?? FIRST_CARDS) : overviewScene(selection.view);
  fill(byId("notice"), noticeOf(scene));
  fill(byId("views"), !path && viewLinks(scene));
  fill(byId("legend"), legendOf(scene));
  if (path) camera.frame(scene, pointOf(path.start, scene), TRACE_SCALE);
  else camera.frame(scene, { x: 0, y: 0 }, OVERVIEW_SCALE);
  drawScene(scene, path?.start);
}

function pointOf(node, { cards }) {
  const card = cards.find(({ ports }) => ports.has(node));
  return {
    x: card.x + card.width / 2,
    y: card.y + (node.dataset ? card.ports.get(node).y : Math.min(card.height, camera.room().height) / 2),
  };
}

function viewLinks({ isGrouped }) {
  const { length } = project.datasets;
  const link = (label, view, isShown) =>
    el("a", { href: addressOf({ ...selection, view }), "aria-current": isShown && "true" }, label);
  const isOfUse = length > FEW_DATASETS || isGrouped || selection.view;
  return (
    isOfUse &&
    length <= MOST_DRAWN_WHOLE && [link("Groups", "groups", isGrouped), link("Graph", "graph", !isGrouped)]
  );
}

function noticeOf({ part }) {
  if (selection.missing) return `There is no ${selection.missing} in ${project.members ? "any" : "this"} project.`;
  if (!project.datasets.length) return "No datasets were found.";
  if (!part) return null;
  if (part.nodes.size < part.whole.length)
    return [`Showing the nearest ${shareOf(part)}.`, button("Show more", showMoreCards)];
  const { columns, decided } = path.reach;
  const looksUnused = !selection.rows && !columns.length && decided.size > 0;
  return (
    looksUnused && [
      `No column is made from it, but it decides the rows of ${counted(decided.size, "dataset")}.`,
      button("Show them", toggleRows),
    ]
  );
}

function shareOf({ nodes, whole }) {
  const nounOf = (node) => (node.isRows ? "rows" : node.dataset ? "column" : "dataset");
  const shown = grouped(nodes, nounOf);
  const share = ([noun, { length }]) => {
    const count = number(shown.get(noun)?.length ?? 0);
    if (noun === "rows") return `the rows of ${count} of ${counted(length, "dataset")}`;
    return `${count} of ${counted(length, noun)}`;
  };
  return [...grouped(whole, nounOf)].map(share).join(", and ");
}

function showMoreCards() {
  bookmark.mostCards = (bookmark.mostCards ?? FIRST_CARDS) * 3;
  showStage();
  focusOnGraph();
}

function crumbsOf(node) {
  if (!node)
    return [
      el("b", "Overview"),
      project.datasets.length > 0 && el("span.hint", "Choose a dataset or column to trace it"),
    ];
  const crumb = ({ name }) => shortened(name, textWidth(name, 600) < viewport.clientWidth / 4);
  return [
    el("a", { href: addressOf({}) }, "Overview"),
    node.dataset && linkTo(node.dataset, "a", crumb(node.dataset)),
    el("b", crumb(node)),
  ];
}

function toggleRows() {
  if (selection.node?.dataset) go(addressOf({ ...selection, rows: !selection.rows }));
}

function arrow(right, down) {
  return () =>
    world.contains(document.activeElement) ? moveFocus(right, down) : camera.panBy(-80 * right, -80 * down);
}

const KEYS = new Map([
  ["/", () => searchBox.focus()],
  ["f", () => camera.fit()],
  ["r", toggleRows],
  ["p", () => (panel.contains(document.activeElement) ? focusOnGraph() : panel.focus())],
  ["+", () => camera.zoomBy(1.25)],
  ["=", () => camera.zoomBy(1.25)],
  ["-", () => camera.zoomBy(0.8)],
  ["escape", () => go(addressOf({ node: selection.node?.dataset }))],
  ["arrowleft", arrow(-1, 0)],
  ["arrowright", arrow(1, 0)],
  ["arrowup", arrow(0, -1)],
  ["arrowdown", arrow(0, 1)],
]);

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  const action = isCommand
    ? key === "k" && KEYS.get("/")
    : !event.altKey && event.target !== searchBox && KEYS.get(key);
  if (!action || (key.startsWith("arrow") && panel.contains(event.target))) return;
  event.preventDefault();
  action();
});

// The arrows move among the cards, so Tab leaves them in one step.
world.addEventListener("keydown", (event) => {
  if (event.key !== "Tab") return;
  event.preventDefault();
  (event.shiftKey ? viewport : (byId("notice").querySelector("button") ?? byId("zoom-out"))).focus();
});

addEventListener("click", (event) => {
  const address = event.target.closest?.("a")?.getAttribute("href");
  if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
});

byId("rows").addEventListener("change", toggleRows);
addEventListener("popstate", () => show(location.hash, true));
show(location.hash, true);

// The window tells of no resize that came before its first drawing. An observer always reports once.
new ResizeObserver(() => {
  // A phone's keyboard changes only the height, which needs no new layout.
  if (stageWidth === viewport.clientWidth) return;
  const focus = focusMark();
  showStage();
  scrollPanelToBookmark();
  if (focus && document.activeElement === document.body) focusOn(focus);
}).observe(document.documentElement);
