// The pieces that the side panel is made of.

const PAGE_LENGTH = 30;
const MOST_AT_ONCE = 2000;

/** The first items, and a button for more, so that any list costs little. The bookmark knows it by `key`. */
function paged(key, items, draw, length = PAGE_LENGTH) {
  const page = (from, to) => {
    const elements = items.slice(from, to).map(draw);
    const left = items.length - to;
    if (left <= 0) return elements;
    const label =
      left > MOST_AT_ONCE ? `Show more (${number(left)} left)` : `Show all ${number(items.length)}`;
    const more = button(label, () => {
      bookmark.shown[key] = to + MOST_AT_ONCE;
      const rest = page(to, to + MOST_AT_ONCE);
      more.replaceWith(...rest);
      if (!rest[0].href) rest[0].tabIndex = -1;
      rest[0].focus({ preventScroll: true });
    });
    more.className = "more";
    return [...elements, more];
  };
  return page(0, bookmark.shown[key] ?? length);
}

function listSection(title, items, draw, length, count = number(items.length)) {
  return (
    items.length > 0 &&
    el("section", el("h2", title, el("span.count", count)), paged(title, items, draw, length))
  );
}

function heading(above, name, ...below) {
  return el("header", el("div.above", above), el("h1", name), below);
}

function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return (
    known.length > 0 &&
    el(
      "dl",
      known.map(([term, value]) => [el("dt", term), el("dd", value)]),
    )
  );
}

const codeOf = (text) => text && el("code", text);

const withCode = (message) =>
  message && message.split("`").map((part, at) => (at % 2 ? el("code", part) : part));

function tagBadge(name) {
  const tag = project.tags.get(name);
  return linkTo(tag, tag.pii ? "a.badge.pii" : "a.badge", name);
}

function withOrigins(sign, origins) {
  return el("div", sign, origins.length > 0 && el("span.muted", ` from ${origins.join(", ")}`));
}

const POSSIBLE_PII =
  "No tag says so, but a column with pii shares its source or its key, or is made from it, " +
  "or may reach it through code that was not read.";

/** Says what the column's tags do not. */
function personalNote({ personal, personalFrom }) {
  if (personal === "may hold") return ["Possibly. ", el("span.muted", POSSIBLE_PII)];
  if (personal === "tagged") return [badge("pii", "pii"), el("span.muted", "as its dataset is tagged")];
  return personal === "carries" && personalFrom.length > 0 && withOrigins(badge("pii", "pii"), personalFrom);
}

function nodeName(node) {
  if (node.isRows) return el("span.name", el("span.muted", "rows of "), node.dataset.name);
  return el("span.name", node.dataset && [el("span.muted", `${node.dataset.name}.`), el("wbr")], node.name);
}

function nodeItem(node) {
  return linkTo(node, "a.item", !node.dataset && icon(node.kind), nodeName(node), statusBadges(node));
}

function exposureItem(exposure) {
  return linkTo(exposure, "a.item", icon("exposure"), nodeName(exposure), el("span.type", exposure.owner));
}

function columnItem(column) {
  const title = column.unguarded ? "Unguarded" : "Guarded by a rule or the contract";
  const guard = el(
    column.unguarded ? "span.guard.off" : "span.guard",
    { title, role: "img", "aria-label": title },
    icon("shield"),
  );
  return linkTo(
    column,
    "a.item",
    guard,
    el("span.name", column.name),
    statusBadges(column),
    el("span.type", typeText(column)),
  );
}

/** Links to the columns that a check reads, or else to its dataset, but not to what is selected. */
function checkedLinks(check) {
  const columns = columnsOf(check);
  return (columns.length ? columns : [check.dataset])
    .filter((node) => node !== selection.node)
    .map((node) => linkTo(node, "a.checked", node.dataset === selection.node ? node.name : fullName(node)));
}

function checkItem(check) {
  const source = [check.project, check.at].filter(Boolean).join(" · ");
  return el(
    "div.entry.check",
    el(
      "div.line",
      badge(check.state, check.tone),
      el("span.name", check.name),
      check.severity && badge(check.severity, "outline", "What a failure does"),
    ),
    (hasFailed(check) || !selection.node) && checkedLinks(check),
    check.demand && el("p.muted", withCode(check.demand)),
    check.message && el("p", withCode(check.message)),
    check.reason && el("p", hasFailed(check) && "Not run since: ", withCode(check.reason)),
    source && el(check.history ? "a.checked" : "p.muted", { href: check.history }, source),
    check.place && el("code.place", check.place),
  );
}

const checkSection = (title, checks) => listSection(title, checks, checkItem, 10);

function diagnosticItem({ severity, code, message, place, dataset }) {
  const elsewhere = dataset && dataset !== (selection.node?.dataset ?? selection.node);
  return el(
    "div.entry",
    el(
      "div.line",
      badge(code, { error: "bad", warning: "warn" }[severity], severity),
      elsewhere && linkTo(dataset, "a.name", dataset.name),
    ),
    el("p", withCode(message)),
    place && el("code.place", place),
  );
}

/** One step of a path: a column, how it is computed and where, and the edges that lead into it. */
function hopItem([target, edges]) {
  return el(
    "div.entry.hop",
    el("div.line", linkTo(target, "a.target", nodeName(target)), statusBadges(target)),
    formulasOf(target),
    paged(`Inputs of ${fullName(target)}`, bySource(edges), sourceItem, 8),
  );
}

const bySource = (edges) => [...grouped(edges, (edge) => edge.source)];

function sourceItem([source, edges]) {
  const name = el("span.marked", nodeName(source), statusBadges(source));
  return linkTo(source, "a.item.edge", name, el("span.kinds", edges.map(kindBadge)));
}

function hopSection(title, { edges, nodes }) {
  const rows = nodes.filter((node) => node.isRows).length;
  const reach = [counted(nodes.length - rows, "column"), rows && `the rows of ${counted(rows, "dataset")}`];
  return listSection(
    title,
    [...grouped(edges, (edge) => edge.target)],
    hopItem,
    6,
    reach.filter(Boolean).join(", "),
  );
}

function contractSection({ contract }) {
  if (!contract) return null;
  const row = (field) => el("tr", el("td", field[0]), el("td.muted", promiseOf(field)));
  return el(
    "section",
    el("h2", "Contract"),
    facts({
      Name: contract.name,
      Version: contract.version,
      Strict: contract.strict && "No other columns allowed",
      File: codeOf(contract.file),
    }),
    el("table", contract.fields.map(row)),
  );
}

function promiseOf([, type, required, nullable, masks]) {
  const terms = [
    type !== "any" && type,
    required && "required",
    !nullable && "not null",
    masks.length && `masks ${masks.join(", ")}`,
  ];
  return terms.filter(Boolean).join(", ") || "any type";
}
