// The side panel, for the project, a list, a dataset, a column or an exposure.

function showPanel(path) {
  const { node } = selection;
  const list = listOf(selection);
  panel.scrollTop = 0;
  if (!node) fill(panel, list ? listPanel(list) : projectPanel());
  else if (node.dataset) fill(panel, columnPanel(node, path));
  else fill(panel, node.kind === "exposure" ? exposurePanel(node) : datasetPanel(node, path));
}

const KEY_HINTS = { "/": "search", P: "panel", F: "fit", R: "row inputs", Esc: "back" };
const BROWSED = [
  "failed",
  "diagnostics",
  "pii",
  "possible-pii",
  "unguarded",
  "declared",
  "passed",
  "not-run",
  "datasets",
];

function projectPanel() {
  const { datasets, columns, exposures, members } = project;
  const listLink = (name) => {
    const list = LISTS.get(name);
    const { length } = itemsOf(list);
    return (
      length > 0 &&
      el(
        "a.item",
        { href: addressOf({ list: name }) },
        el("span.name", list.title),
        badge(number(length), list.tone),
      )
    );
  };
  const mostRead = datasets
    .filter((dataset) => dataset.outputs.length > 1)
    .sort((a, b) => b.outputs.length - a.outputs.length);
  return [
    heading(
      members ? `${counted(members.length, "project")}, joined` : "Project",
      members ? "All projects" : project.name,
      el("p.muted", `${counted(datasets.length, "dataset")}, ${counted(columns.length, "column")}`),
      project.unseen && el("p", project.unseen),
    ),
    members && listSection("Projects", members, memberItem, 10),
    certaintySection(),
    datasets.length + project.diagnostics.length > 0 &&
      el("section", el("h2", "Browse"), BROWSED.map(listLink)),
    listSection("Exposures", exposures, exposureItem, 6),
    mostRead.length > 0 && el("section", el("h2", "Most read"), mostRead.slice(0, 5).map(readersItem)),
    el(
      "p.keys",
      Object.entries(KEY_HINTS).map(([key, action]) => el("span", el("kbd", key), ` ${action}`)),
    ),
  ];
}

function memberItem({ name, address, verdict, tone, errors }) {
  return el(
    "div",
    el("a.item", { href: address }, el("span.name", name), verdict && badge(verdict, tone)),
    errors.map((error) => el("p", withCode(error))),
  );
}

function readersItem(dataset) {
  return linkTo(
    dataset,
    "a.item",
    icon(dataset.kind),
    nodeName(dataset),
    el("span.type", counted(dataset.outputs.length, "reader")),
  );
}

function certaintySection() {
  const counts = Object.entries(project.counts);
  const share = ([certainty, count]) => {
    const part = el(`i.${certainty}`);
    part.style.flexGrow = count;
    return count > 0 && part;
  };
  const figure = ([certainty, count]) => {
    const href = count > 0 && LISTS.has(certainty) && addressOf({ list: certainty });
    return el(`${href ? "a" : "span"}.${certainty}`, { href }, el("b", number(count)), ` ${certainty}`);
  };
  return el(
    "section",
    el("h2", "Lineage of written columns"),
    el("div.meter", counts.map(share)),
    el("div.figures", counts.map(figure)),
  );
}

function listPanel(list) {
  const items = itemsOf(list);
  return [
    heading(
      el("a", { href: addressOf({}) }, "← Overview"),
      [list.title, el("span.count", number(items.length))],
      list.note && el("p.muted", list.note),
    ),
    el("section", paged("List", items, list.draw ?? nodeItem, 100)),
  ];
}

function datasetPanel(dataset, { reach }) {
  const kind = [dataset.isSource ? "source" : LANGUAGES[dataset.language], dataset.kind]
    .filter(Boolean)
    .join(" ");
  const unguarded = dataset.columns.filter((column) => column.unguarded).length;
  const readers = dataset.outputs.map((edge) => edge.target).filter((node) => node.kind !== "exposure");
  return [
    heading(
      [icon(dataset.kind), kind, statusBadges(dataset)],
      dataset.name,
      dataset.description && el("p", dataset.description),
    ),
    facts({
      Project: dataset.project,
      Owner: dataset.owner,
      Tags: dataset.tags.map(tagBadge),
      "Defined in": codeOf(place(dataset)),
      URI: dataset.uri !== dataset.name && codeOf(dataset.uri),
      Aliases: dataset.aliases.join(", "),
      "In dbt": codeOf(dataset.dbtNames[0]),
      Unguarded:
        dataset.columns.length > 0 && `${number(unguarded)} of ${counted(dataset.columns.length, "column")}`,
      Schema: dataset.incomplete && "Not known: it may have more columns",
      "Row inputs": isDoubtful(dataset.certainty) && badge(dataset.certainty, "warn"),
    }),
    listSection("Diagnostics", dataset.diagnostics, diagnosticItem, 5),
    checkSection("Failed checks", dataset.failures),
    listSection("Columns", dataset.columns, columnItem),
    checkSection(
      dataset.failures.length ? "Other checks" : "Checks",
      dataset.checks.filter((check) => !hasFailed(check)),
    ),
    contractSection(dataset),
    rowsSection(dataset),
    listSection(
      "Reads",
      dataset.inputs.map((edge) => edge.source),
      nodeItem,
      10,
    ),
    listSection("Read by", readers, nodeItem, 10),
    reachSection(reach),
  ];
}

const CERTAINTY_NOTES = {
  inferred: "Every candidate input is listed.",
  unknown: "Inputs may be missing.",
  declared: "Stated, not read from code.",
};

function columnPanel(column, { up, down, reach }) {
  const { dataset, certainty } = column;
  const field = dataset.contract?.fields.find(([name]) => name.toLowerCase() === column.name.toLowerCase());
  const inherited = column.descriptionFrom && el("span.muted", ` (from ${column.descriptionFrom})`);
  return [
    heading(
      linkTo(dataset, "a", icon(dataset.kind), dataset.name),
      column.name,
      column.description && el("p", column.description, inherited),
      column.gone && el("p.gone", withCode(column.gone.note)),
    ),
    facts({
      Type: column.type
        ? [
            el("code", column.type),
            column.typeGuessed && badge("guessed", "outline", "Worked out from the expression"),
          ]
        : el("span.muted", "not known"),
      Lineage: originOf(column) ?? [
        badge(certainty, { exact: "good", declared: "" }[certainty] ?? "warn"),
        el("span.muted", CERTAINTY_NOTES[certainty]),
      ],
      Reaches: reachSummary(reach),
      Project: dataset.project,
      Owner: dataset.owner,
      Tags: column.tags.map(([tag, origins]) => withOrigins(tagBadge(tag), origins)),
      Masks: column.masked.map(([tag, origins]) => withOrigins(badge(tag, "outline"), origins)),
      Personal: personalNote(column),
      Contract: field && promiseOf(field),
      Checks: column.unguarded && el("span.muted", "Unguarded by any rule or contract"),
    }),
    isDoubtful(certainty) && listSection("Diagnostics", dataset.diagnostics, diagnosticItem, 3),
    checkSection(
      "Checks",
      checksOf(column).sort((a, b) => hasFailed(b) - hasFailed(a)),
    ),
    !column.inputs.length &&
      column.expression &&
      el("section", el("h2", "Reads no column"), hopItem([column, NONE])),
    hopSection("Upstream", up),
    reachSection(reach),
    conditionSection(column),
    hopSection("Downstream", down),
  ];
}

function originOf({ dataset, certainty, gone }) {
  if (gone) return badge(gone.label, "bad");
  return dataset.isSource && certainty === "exact" ? "Starts here, in a source" : null;
}

function exposurePanel(exposure) {
  const { url } = exposure;
  const isWebAddress = /^https?:\/\//i.test(url ?? "");
  return [
    heading(
      [icon("exposure"), exposure.role ?? "exposure"],
      exposure.name,
      exposure.description && el("p", exposure.description),
    ),
    facts({
      Owner: exposure.owner,
      "Defined in": codeOf(exposure.file),
      URL: isWebAddress ? el("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : url,
    }),
    listSection(
      "Reads",
      exposure.inputs.map((edge) => edge.source),
      nodeItem,
    ),
    listSection("Columns", exposure.columnsRead ?? NONE, nodeItem),
  ];
}
