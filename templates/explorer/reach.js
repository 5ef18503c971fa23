// What a change to a column or dataset can touch. It is worked out whole, however little the stage draws.

const FIRST_REACHED = 6;
const LONGEST_NOTE = 80;

function reachOf({ start, down }) {
  const reach = start.dataset ? reachOfColumn(start, down) : reachOfDataset(down);
  const { datasets, decided, exposures } = reach;
  const owned = distinct([...datasets, ...decided.keys(), ...exposures]).filter((node) => node.owner);
  const owners = grouped(owned, (node) => node.owner);
  return { ...reach, start, owners };
}

function reachOfDataset({ nodes }) {
  const exposures = nodes.filter((node) => node.kind === "exposure");
  const datasets = nodes.filter((node) => node.kind !== "exposure");
  return { columns: NONE, columnsIn: new Map(), datasets, decided: new Map(), exposures };
}

/** Row inputs always count: a column that only filters is still in use. */
function reachOfColumn(start, { nodes }) {
  const columns = nodes.filter((node) => !node.isRows);
  const columnsIn = grouped(columns, (column) => column.dataset);
  const direct = [start, ...columns].flatMap(rowOutputsOf);
  const rows = walk(start, (node) => (node === start ? direct : node.rowOutputs), "target");
  const decided = grouped(rows.edges, (edge) => edge.target.dataset);
  const exposures = distinct([start, ...columns, ...rows.nodes].flatMap(exposuresOf));
  return { columns, columnsIn, datasets: [...columnsIn.keys()], decided, exposures };
}

function reachSummary({ columns, datasets, decided, exposures }) {
  const parts = [
    columns.length && `${counted(columns.length, "column")} in ${counted(datasets.length, "dataset")}`,
    decided.size && `the rows of ${counted(decided.size, "dataset")}`,
    exposures.length && counted(exposures.length, "exposure"),
  ];
  return parts.filter(Boolean).join(", ") || "Nothing that is known here";
}

/** The part that is played in the dataset's own code, or else the dataset that passes the rows on. */
function howDecided(edges) {
  const kinds = distinct(edges.map((edge) => edge.kind).filter((kind) => kind !== "reads"));
  return kinds.join(", ").replace("_", " ") || `through ${edges[0].source.dataset.name}`;
}

/** Each list has a title, its nodes, and a note for each node. An owner is a node of no kind. */
function reachLists({ columnsIn, datasets, decided, exposures, owners }) {
  const names = (nodes) => nodes?.map((node) => node.name).join(", ");
  const list = (title, nodes, noteOf) => ({ title, nodes, noteOf });
  return [
    list("Datasets", datasets, (dataset) => names(columnsIn.get(dataset))),
    list("Decides the rows of", [...decided.keys()], (dataset) => howDecided(decided.get(dataset))),
    list("Exposures", exposures, (exposure) => exposure.owner),
    list(
      "Owners",
      [...owners.keys()].map((name) => ({ name })),
      ({ name }) => names(owners.get(name)),
    ),
  ].filter(({ nodes }) => nodes.length);
}

function reachText(start, lists) {
  const lines = ({ title, nodes, noteOf }) => [
    `\n${title} (${nodes.length}):`,
    ...nodes.map((node) => `- ${[node.name, noteOf(node)].filter(Boolean).join(": ")}`),
  ];
  return `${[`Reach of ${fullName(start)}`, ...lists.flatMap(lines)].join("\n")}\n`;
}

function reachedItem(node, note) {
  // A note may name thousands of datasets, and laying out what is cut off would slow each trace.
  const start = note?.length > LONGEST_NOTE ? `${note.slice(0, LONGEST_NOTE)}…` : note;
  const text = [el("span.name", node.name), note && el("span.note", { title: note }, start)];
  return node.kind ? linkTo(node, "a.item.reached", icon(node.kind), text) : el("div.item.reached", text);
}

function reachSection(reach) {
  const lists = reachLists(reach);
  const copy = copyButton("Copy all", () => reachText(reach.start, lists));
  const draw = ({ title, nodes, noteOf }) =>
    el(
      "div",
      el("h3", title, el("span.count", number(nodes.length))),
      paged(`Reach: ${title}`, nodes, (node) => reachedItem(node, noteOf(node)), FIRST_REACHED),
    );
  return lists.length > 0 && el("section", el("div.line", el("h2", "Reach"), copy), lists.map(draw));
}

/** `navigator.clipboard` is missing from a page served over plain HTTP, and refused in a notebook's frame. */
function copyButton(label, textOf) {
  const copy = button(label, () => {
    const holder = el("textarea.unseen", { readonly: "true" }, textOf());
    copy.after(holder);
    holder.focus({ preventScroll: true });
    holder.select();
    copy.textContent = document.execCommand("copy") ? "Copied" : "The browser refused to copy";
    holder.remove();
    copy.focus();
  });
  copy.addEventListener("blur", () => (copy.textContent = label));
  setAttributes(copy, { class: "copy", "aria-live": "polite" });
  return copy;
}
