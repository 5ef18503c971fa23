// A card for a dataset: a head, and a row for each column shown. Heights are fixed here, so that
// layout never waits for the browser to measure.

const HEAD_HEIGHT = 50;
const ROW_HEIGHT = 24;
const LOGIC_HEIGHT = 14;
const LOGIC_LINE_LENGTH = 30;
const CARD_FOOT = 4;

/** `ports` says where the links of the dataset, and of each node on the card, attach. */
function datasetCard(dataset, rows, { withLogic = false, hidden = 0 } = {}) {
  const card = { rank: dataset.rank, ports: new Map(), height: HEAD_HEIGHT };
  card.ports.set(dataset, { card, y: HEAD_HEIGHT / 2 });
  const logicOf = (node) => (withLogic ? logicText(node) : "");
  const rowHeight = (node) => ROW_HEIGHT + logicHeight(logicOf(node));
  for (const node of rows) {
    card.ports.set(node, { card, y: card.height + ROW_HEIGHT / 2 });
    card.height += rowHeight(node);
  }
  card.height += (hidden ? ROW_HEIGHT : 0) + (rows.length ? CARD_FOOT : 0);
  const subtitle = subtitleOf(dataset, withLogic);
  // In a trace, `pii` or a doubt on the head would be taken for the traced column's.
  const status = statusOf(dataset).slice(0, withLogic ? Math.min(dataset.failures.length, 1) : undefined);
  const widths = [
    textWidth(dataset.name, 600) + 48,
    Math.min(textWidth(subtitle) * SMALL_TEXT, 190) + statusWidth(status) + 28,
    largest(rows, (node) => rowWidth(node, logicOf(node))),
  ];
  card.width = clamp(Math.max(...widths), 150, withLogic ? 290 : 340);
  card.draw = (register) =>
    el(
      `div.card.${dataset.kind}`,
      { "data-tone": (dataset.failures?.length && failureTone(dataset.failures)) || null },
      register(dataset, cardHead(dataset, subtitle, status, widths[0] <= card.width), HEAD_HEIGHT),
      rows.map((node) =>
        register(node, cardRow(node, logicOf(node), withLogic, card.width), rowHeight(node)),
      ),
      hidden > 0 && el("div.row.rest", `and ${counted(hidden, "more column")}`),
    );
  return card;
}

function subtitleOf(dataset, withFile) {
  if (dataset.kind === "exposure") return dataset.role ?? "exposure";
  const what =
    dataset.project ?? (dataset.isSource ? "source" : (LANGUAGES[dataset.language] ?? dataset.kind));
  if (!withFile) return `${what} · ${counted(dataset.columns.length, "column")}`;
  const file = !dataset.isSource && dataset.file?.split("/").at(-1);
  return file ? [dataset.project, file].filter(Boolean).join(" · ") : what;
}

const LANGUAGES = { sql: "SQL", polars: "Polars", python: "Python" };

function logicText(node) {
  if (node.isRows)
    return kindsOf(node)
      .filter((kind) => kind !== "reads")
      .join(", ")
      .replace("_", " ");
  return node.expression?.slice(0, 200).replaceAll("\n", "; ") ?? "";
}

const logicHeight = ({ length }) => length && CARD_FOOT + LOGIC_HEIGHT * (length > LOGIC_LINE_LENGTH ? 2 : 1);

function rowWidth(node, logic) {
  const first =
    textWidth(node.name ?? "which rows") +
    Math.min(textWidth(typeText(node)) * SMALL_TEXT, 90) +
    statusWidth(statusOf(node)) +
    58;
  return Math.max(first, Math.min(logic.length * 6.7 + 66, 256));
}

function cardHead(dataset, subtitle, status, fits) {
  return linkTo(
    dataset,
    "a.head",
    el("span.line", icon(dataset.kind), shortened(dataset.name, fits)),
    el(
      "span.line",
      el("span.subtitle", { title: dataset.file }, subtitle),
      status.map(([text, tone]) => badge(text, tone)),
    ),
  );
}

function cardRow(node, logic, withSigns, width) {
  const signs = withSigns && !node.isRows && kindsOf(node).map(kindSign);
  const name = node.isRows ? "which rows" : node.name;
  return linkTo(
    node,
    node.isRows ? "a.row.rows" : "a.row",
    el(
      "span.line",
      signs,
      shortened(name, rowWidth(node, "") <= width),
      statusBadges(node),
      el("span.type", typeText(node)),
    ),
    logic &&
      el(
        logic.length > LOGIC_LINE_LENGTH ? "span.line.logic.long" : "span.line.logic",
        el("code", { title: logic }, logic),
        !node.isRows && node.line && el("span.where", { title: place(node) }, `:${node.line}`),
      ),
  );
}
