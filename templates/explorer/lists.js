// The lists that the overview offers, by their name in the URL.

const writtenColumns = (certainty) => () =>
  project.columns.filter((column) => !column.dataset.isSource && column.certainty === certainty);
const checksWhere = (test) => () => project.datasets.flatMap((dataset) => dataset.checks.filter(test));

const LISTS = new Map([
  ["datasets", { title: "Datasets", find: () => project.datasets.toSorted(byName) }],
  ["failed", { title: "Failed checks", tone: "bad", find: checksWhere(hasFailed), draw: checkItem }],
  [
    "passed",
    {
      title: "Passed checks",
      tone: "good",
      find: checksWhere((check) => check.state === "passed"),
      draw: checkItem,
    },
  ],
  [
    "not-run",
    {
      title: project.unseen ? "Checks" : "Checks not run",
      find: checksWhere((check) => check.tone === "plain"),
      draw: checkItem,
    },
  ],
  [
    "pii",
    {
      title: "Columns with pii",
      tone: "pii",
      note: "They are tagged, or their dataset is, or they are made from such a column.",
      find: () => project.columns.filter((column) => column.pii),
    },
  ],
  [
    "possible-pii",
    {
      title: "Columns that may hold pii",
      note: POSSIBLE_PII,
      find: () => project.columns.filter((column) => column.personal === "may hold"),
    },
  ],
  [
    "unguarded",
    {
      title: "Unguarded columns",
      note: "No rule or contract guards these columns.",
      find: () => project.columns.filter((column) => column.unguarded && column.dataset.kind !== "temporary"),
    },
  ],
  [
    "inferred",
    {
      title: "Inferred columns",
      note: "Every candidate input is listed; some may not be read.",
      find: writtenColumns("inferred"),
    },
  ],
  [
    "unknown",
    {
      title: "Unknown columns",
      note: "Their step could not be read, so inputs may be missing.",
      find: writtenColumns("unknown"),
    },
  ],
  [
    "declared",
    {
      title: "Declared columns",
      note: "Their inputs were stated, not read from code.",
      find: writtenColumns("declared"),
    },
  ],
  [
    "diagnostics",
    { title: "Diagnostics", tone: "warn", find: () => project.diagnostics, draw: diagnosticItem },
  ],
]);

function itemsOf(list) {
  return (list.items ??= list.find());
}

function listOf({ node, list, group, tag }) {
  if (node) return null;
  if (group)
    return {
      title: group,
      find: () => project.datasets.filter((dataset) => dataset.group === group).sort(byName),
    };
  if (tag)
    return {
      title: `Tagged ${tag}`,
      find: () => [...project.datasets, ...project.columns].filter((node) => tagsOf(node).includes(tag)),
    };
  return LISTS.get(list);
}

/** What the stage lights while a list is open. */
function listedNodes(chosen) {
  const list = listOf(chosen);
  const checked = (item) => (list.draw === checkItem ? columnsOf(item) : NONE);
  return list && itemsOf(list).length
    ? new Set(itemsOf(list).flatMap((item) => [item, item.dataset, ...checked(item)]))
    : null;
}
