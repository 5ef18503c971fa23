// The lists that the overview offers, by their name in the URL.

const writtenColumns = (certainty) => () =>
  project.columns.filter((column) => !column.dataset.isSource && column.certainty === certainty);
const checksWhere = (test) => () =>
  project.datasets.flatMap((dataset) => dataset.checks.filter(test).map((check) => ({ check, dataset })));
const drawCheck = ({ check, dataset }) => checkItem(check, dataset);

const LISTS = new Map([
  ["datasets", { title: "Datasets", find: () => project.datasets.toSorted(byName) }],
  ["failed", { title: "Failed checks", tone: "bad", find: checksWhere(hasFailed), draw: drawCheck }],
  [
    "passed",
    {
      title: "Passed checks",
      tone: "good",
      find: checksWhere((check) => check.status === "PASS"),
      draw: drawCheck,
    },
  ],
  [
    "not-run",
    { title: "Checks with no result", find: checksWhere((check) => !check.status), draw: drawCheck },
  ],
  [
    "pii",
    { title: "Columns with pii", tone: "pii", find: () => project.columns.filter((column) => column.pii) },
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

function listOf({ node, list, group }) {
  if (node) return null;
  if (group)
    return {
      title: group,
      find: () => project.datasets.filter((dataset) => dataset.group === group).sort(byName),
    };
  return LISTS.get(list);
}

/** What the stage lights while a list is open. */
function listedNodes(chosen) {
  const list = listOf(chosen);
  const columnsOf = ({ check, dataset }) =>
    check ? dataset.columns.filter((column) => readsColumn(column)(check)) : NONE;
  return list && itemsOf(list).length
    ? new Set(itemsOf(list).flatMap((item) => [item, item.dataset, ...columnsOf(item)]))
    : null;
}
