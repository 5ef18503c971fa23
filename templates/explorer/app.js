// Ties the parts together: shows the selection, follows links, and handles keys and the theme.

const FIRST_CARDS = 60;

function go(address) {
  if (!isEmbedded && address !== (location.hash || "#")) history.pushState(null, "", address);
  show(address);
}

function show(address) {
  const focused = document.activeElement;
  const wasInPanel = byId("panel").contains(focused);
  const wasOnStage = viewport.contains(focused);
  selection = selectionAt(address);
  const { node, rows } = selection;
  const path = node && trace(node, rows);
  document.title = `${node ? fullName(node) : project.name} · lineage`;
  byId("rows").checked = rows;
  byId("rows-switch").hidden = !node?.dataset;
  fill(byId("crumbs"), crumbsOf(node));
  fill(world);
  showPanel(path);
  showStage(path, FIRST_CARDS);
  if (wasInPanel) byId("panel").focus();
  else if (wasOnStage) (drawn.elementsOf.get(node)?.[0] ?? viewport).focus({ preventScroll: true });
}

function showStage(path, mostCards) {
  const scene = path ? traceScene(path, mostCards) : overviewScene(selection.view);
  fill(byId("notice"), noticeOf(scene, path, mostCards));
  fill(byId("views"), !path && viewLinks(scene));
  camera.frame(scene, path ? pointOf(path.start, scene) : { x: 0, y: 0 });
  if (!path && scene.links.length) camera.fit();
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

function noticeOf({ part }, path, mostCards) {
  if (selection.missing) return `There is no ${selection.missing} in this project.`;
  if (!project.datasets.length) return "No datasets were found.";
  if (!part || part.nodes.size === part.total) return null;
  return [
    `Showing the nearest ${number(part.nodes.size)} of ${counted(part.total, path.start.dataset ? "column" : "dataset")}.`,
    button("Show more", () => {
      showStage(path, mostCards * 3);
      viewport.focus();
    }),
  ];
}

function crumbsOf(node) {
  if (!node)
    return [
      el("b", "Overview"),
      project.datasets.length > 0 && el("span.hint", "Choose a dataset or column to trace it"),
    ];
  return [
    el("a", { href: addressOf({}) }, "Overview"),
    node.dataset && linkTo(node.dataset, "a", node.dataset.name),
    el("b", node.name),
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
  if (!action || (key.startsWith("arrow") && byId("panel").contains(event.target))) return;
  event.preventDefault();
  action();
});

addEventListener("click", (event) => {
  const address = event.target.closest?.("a")?.getAttribute("href");
  if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
});

/** Storage is refused in sandboxed frames and by some privacy settings. The theme then lasts one visit. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    return null;
  }
}

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem("lineagekit-theme", dataset.theme));
});

setAttributes(document.documentElement, {
  "data-theme": withStorage((storage) => storage.getItem("lineagekit-theme")),
});
byId("rows").addEventListener("change", toggleRows);
addEventListener("popstate", () => show(location.hash));
show(location.hash);

// A phone's keyboard changes only the height, and must not lose the reader's place.
let stageWidth = viewport.clientWidth;
addEventListener("resize", () => {
  if (stageWidth === viewport.clientWidth) return;
  stageWidth = viewport.clientWidth;
  showStage(selection.node && trace(selection.node, selection.rows), FIRST_CARDS);
});
