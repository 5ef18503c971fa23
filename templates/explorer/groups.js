// The overview of a project too large to draw whole: a card for each group of datasets.

const CHIP_HEIGHT = 24;
const CELLS_AREA = 50_000;
const GROUP_PADDING = 10;
const MOST_NAMED = 160;
// From roomy to narrow: the widest chip, and the most chips in one stack.
const GROUP_SHAPES = [
  { widest: 220, tallest: 25 },
  { widest: 176, tallest: 25 },
  { widest: 150, tallest: 40 },
  { widest: 130, tallest: 40 },
];

/** The order in which datasets deserve to be named: failing ones, then the most connected. */
function byInterest(a, b) {
  const links = (dataset) => dataset.inputs.length + dataset.outputs.length;
  return b.failures.length - a.failures.length || links(b) - links(a) || byName(a, b);
}

function groupScene(shape) {
  const members = grouped(project.datasets, (dataset) => dataset.group);
  const depths = new Map();
  for (const dataset of project.datasets) {
    depths.set(
      dataset,
      largest(dataset.inputs, ({ source }) => (depths.get(source) ?? -1) + 1),
    );
  }
  const meanDepth = (name) =>
    sum(members.get(name), (dataset) => depths.get(dataset)) / members.get(name).length;
  const names = [...members.keys()].map((name) => [meanDepth(name), name]).sort(([a], [b]) => a - b);
  const namesAll = project.datasets.length <= MOST_NAMED;
  const mostMembers = largest([...members.values()], ({ length }) => length);
  const cell = clamp(Math.floor(Math.sqrt(CELLS_AREA / mostMembers)), 3, 14);
  const cards = new Map(
    names.map(([, name], rank) => [
      name,
      groupCard(name, members.get(name), rank, { namesAll, cell, ...shape }),
    ]),
  );
  return { cards: [...cards.values()], links: groupLinks(cards), isGrouped: true };
}

/** One link for each pair of groups, as thick as the reads between them are many. */
function groupLinks(cards) {
  const reads = project.datasets
    .flatMap((dataset) => dataset.inputs)
    .filter(({ source, target }) => source.group !== target.group);
  const links = [];
  for (const [source, edges] of grouped(reads, (edge) => edge.source.group)) {
    for (const [target, { length }] of grouped(edges, (edge) => edge.target.group)) {
      const title = `${target} reads ${source} ${counted(length, "time")}`;
      links.push({
        from: cards.get(source).port,
        to: cards.get(target).port,
        style: "reads",
        count: length,
        title,
        ends: NONE,
      });
    }
  }
  links.sort((a, b) => a.from.card.rank - b.from.card.rank);
  const most = largest(links, (link) => link.count);
  for (const link of links) link.weight = 1 + 3 * Math.sqrt(link.count / most);
  return links;
}

function groupCard(name, datasets, rank, { namesAll, cell, widest, tallest }) {
  const named = namesAll ? datasets.toSorted(byName) : datasets.toSorted(byInterest).slice(0, 6);
  const across = namesAll ? Math.ceil(named.length / tallest) : 1;
  const chipWidth = clamp(largest(named, chipWidthOf), across > 1 ? 84 : namesAll ? 150 : 176, widest);
  const cells = named.length < datasets.length ? datasets.toSorted(byName) : NONE;
  const inner = Math.ceil(across * chipWidth);
  const cellsAcross = Math.floor(inner / cell);
  const down = Math.ceil(named.length / across);
  const cellsHeight = cells.length ? Math.ceil(cells.length / cellsAcross) * cell + GROUP_PADDING : 0;
  const card = { rank, ports: new Map(), width: inner + 2 * GROUP_PADDING };
  card.height =
    HEAD_HEIGHT + cellsHeight + down * CHIP_HEIGHT + GROUP_PADDING + (cells.length ? CHIP_HEIGHT : 0);
  card.port = { card, y: HEAD_HEIGHT / 2 };
  card.draw = (register) => {
    const href = addressOf({ group: name });
    const map = el(
      "div.cells",
      { "aria-hidden": "true" },
      cells.map((dataset) => register(dataset, datasetCell(dataset))),
    );
    const chips = el(
      "div.chips",
      named.map((dataset) => register(dataset, datasetChip(dataset, chipWidth))),
    );
    map.style.grid = `auto-flow ${cell}px / repeat(${cellsAcross}, ${cell}px)`;
    chips.style.grid = `repeat(${down}, ${CHIP_HEIGHT}px) / auto-flow minmax(0, 1fr)`;
    const rest = cells.length > 0 && el("a.row.rest", { href }, `All ${number(datasets.length)} →`);
    return el("div.card.group", groupHead(name, datasets, href, inner), cells.length > 0 && map, chips, rest);
  };
  return card;
}

function groupHead(name, datasets, href, width) {
  const failures = datasets.flatMap((dataset) => dataset.failures);
  return el(
    "a.head",
    { href },
    el("span.line", icon("group"), shortened(name, textWidth(name, 600) + 28 <= width, 3)),
    el(
      "span.line",
      el("span.subtitle", counted(datasets.length, "dataset")),
      failures.length > 0 && badge(`${number(failures.length)} failed`, failureTone(failures)),
    ),
  );
}

const shortName = ({ name, group }) => (name.startsWith(`${group}.`) ? name.slice(group.length + 1) : name);
const chipWidthOf = (dataset) => textWidth(shortName(dataset)) + 38;

function marked(dataset) {
  const status = statusOf(dataset);
  const title = [dataset.name, ...status.map(([text]) => text)].join(" · ");
  return { href: addressOf({ node: dataset }), title, "data-tone": status[0]?.[1] };
}

const datasetCell = (dataset) => el("a.cell", { ...marked(dataset), tabindex: -1 });

function datasetChip(dataset, width) {
  const name = shortName(dataset);
  return el("a.chip", marked(dataset), shortened(name, chipWidthOf(dataset) <= width, 3));
}
