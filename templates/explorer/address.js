// The selection, and its spelling in the URL's fragment: `#dataset=a&column=b&rows=1`.

/** `node` is a column, dataset or exposure; `list`, `group` and `tag` choose a list beside the overview. */
let selection = {};

// A notebook's frame has no address of its own to keep the selection in.
const isEmbedded = location.protocol === "about:";

function addressOf({ node, list, group, tag, view = selection.view, rows = selection.rows }) {
  const parts = new URLSearchParams();
  if (node) parts.set(node.kind === "exposure" ? "exposure" : "dataset", (node.dataset ?? node).name);
  if (node?.dataset) parts.set("column", node.name);
  if (list) parts.set("list", list);
  if (group) parts.set("group", group);
  if (tag) parts.set("tag", tag);
  if (view) parts.set("view", view);
  if (rows) parts.set("rows", "1");
  return `#${parts}`;
}

function selectionAt(address) {
  const parts = new URLSearchParams(address.slice(1));
  const asked = ["exposure", "dataset", "column"].filter((part) => parts.has(part));
  const dataset = project.named.get(parts.get("dataset"));
  const column = dataset?.columns.find(({ name }) => name === parts.get("column"));
  const exposure = project.exposures.find(({ name }) => name === parts.get("exposure"));
  const found = parts.has("column") ? column : (dataset ?? exposure);
  return {
    node: found ?? dataset,
    missing: found ? "" : asked.map((part) => parts.get(part)).join("."),
    list: LISTS.has(parts.get("list")) ? parts.get("list") : null,
    group: project.datasets.some(({ group }) => group === parts.get("group")) ? parts.get("group") : null,
    tag: project.tags.has(parts.get("tag")) ? parts.get("tag") : null,
    view: parts.get("view"),
    rows: parts.get("rows") === "1",
  };
}

/** A link that selects a node or a tag. The rows of a dataset have no page of their own. */
function linkTo(node, selector, ...children) {
  const chosen = node.kind === "tag" ? { tag: node.name } : { node: node.isRows ? node.dataset : node };
  return el(selector, { href: addressOf(chosen) }, children);
}
