// Unpacks what page_data.py wrote. Datasets, exposures, columns and each dataset's `rows` are nodes,
// with edges in `inputs` and `outputs`. A dataset's `rank` is its place in the order that data flows.

const NONE = Object.freeze([]);
const isDoubtful = (certainty) => certainty === "inferred" || certainty === "unknown";
const hasFailed = (check) => check.state === "failed" || check.state === "error";

function unpack(packed) {
  const { values } = packed;
  const tags = new Map(packed.tags.map((tag) => [tag.name, { ...tag, kind: "tag" }]));
  const datasets = packed.datasets.map((dataset, rank) => unpackDataset(dataset, rank, values, tags));
  const columns = datasets.flatMap((dataset) => dataset.columns);
  const connectAll = (numbers, from, target, list) => {
    for (let at = from; at < numbers.length; at += 2) {
      const [kind, side] = values[numbers[at + 1]];
      connect(columns[numbers[at]], target, kind, side, list);
    }
  };
  packed.datasets.forEach((stored, rank) => {
    const dataset = datasets[rank];
    stored.columns?.forEach((numbers, at) => connectAll(numbers, 5, dataset.columns[at], "outputs"));
    connectAll(stored.rowInputs ?? NONE, 0, dataset.rows, "rowOutputs");
    for (const source of (stored.upstream ?? NONE).map((position) => datasets[position])) {
      connect(source, dataset, "reads", null, "outputs");
      if (!source.isSource && source !== dataset)
        connect(source.rows, dataset.rows, "reads", null, "rowOutputs");
    }
  });
  const exposures = packed.exposures.map((stored, at) => {
    const exposure = {
      ...stored,
      role: stored.kind,
      kind: "exposure",
      columnsRead: stored.columnsRead?.map((position) => columns[position]),
      rank: datasets.length + at,
      inputs: [],
      outputs: NONE,
    };
    for (const position of stored.reads ?? NONE) {
      connect(datasets[position], exposure, "reads", null, "outputs");
      datasets[position].exposures.push(exposure);
    }
    return exposure;
  });
  const named = new Map(datasets.map((dataset) => [dataset.name, dataset]));
  const diagnostics = packed.diagnostics.map((numbers) => {
    const [severity, code, message, place, name] = numbers.map((position) => values[position]);
    const diagnostic = { severity, code, message, place, dataset: named.get(name) };
    diagnostic.dataset?.diagnostics.push(diagnostic);
    return diagnostic;
  });
  return {
    name: byId("home").textContent.trim(),
    counts: packed.counts,
    members: packed.projects,
    unseen: packed.unseen,
    datasets,
    named,
    columns,
    exposures,
    diagnostics,
    tags,
    formulaAt: (position) => unpackFormula(values[position], values),
  };
}

function unpackDataset(stored, rank, values, tags) {
  const dataset = {
    name: "",
    tags: NONE,
    checks: NONE,
    aliases: NONE,
    dbtNames: NONE,
    ...stored,
    rank,
    inputs: [],
    outputs: [],
    exposures: [],
    diagnostics: [],
  };
  dataset.certainty = stored.rowCertainty ?? "exact";
  dataset.checks = dataset.checks.map((check) => ({ ...check, dataset }));
  dataset.failures = dataset.checks.filter(hasFailed);
  dataset.columns = (stored.columns ?? NONE).map((numbers) => unpackColumn(numbers, dataset, values));
  if (stored.goneColumns) {
    const gone = new Map(stored.goneColumns);
    for (const column of dataset.columns) column.gone = gone.get(column.name);
    dataset.gone = [...gone.values()].find(({ label }) => label === "source gone");
  }
  dataset.star = dataset.columns.find((column) => column.name === "*");
  dataset.pii =
    dataset.tags.some((name) => tags.get(name).pii) || dataset.columns.some((column) => column.pii);
  dataset.doubt = ["unknown", "inferred"].find(
    (doubt) => dataset.certainty === doubt || dataset.columns.some((column) => column.certainty === doubt),
  );
  dataset.rows = {
    isRows: true,
    dataset,
    certainty: dataset.certainty,
    file: stored.file,
    line: stored.line,
    derivation: stored.rowDerivation,
    conditionReads: stored.conditionReads,
    inputs: [],
    outputs: NONE,
    rowOutputs: [],
  };
  return dataset;
}

function unpackColumn([name, type, expression, line, details], dataset, values) {
  const [certainty, typeGuessed, file, description, descriptionFrom, ...more] = values[details];
  const [tags, masked, rules, unguarded, derivation, personal, personalFrom] = more;
  return {
    dataset,
    line,
    certainty,
    typeGuessed,
    description,
    descriptionFrom,
    tags,
    masked,
    rules,
    unguarded,
    derivation,
    personal,
    personalFrom,
    name: values[name],
    type: values[type],
    expression: values[expression],
    file: file ?? dataset.file,
    pii: personal === "tagged" || personal === "carries",
    inputs: [],
    outputs: [],
    rowOutputs: [],
  };
}

function unpackFormula(positions, values) {
  const [name, text, meanings, within, file] = positions.map((position) => values[position]);
  return { name, text, meanings, within, place: place({ file, line: positions.at(-1) }) };
}

function connect(source, target, kind, side, list) {
  const edge = { source, target, kind, side };
  source[list].push(edge);
  target.inputs.push(edge);
}

const readsColumn = (column) => (check) =>
  check.columns?.includes(column.name) || column.rules.includes(check.name);
const checksOf = (column) => column.dataset.checks.filter(readsColumn(column));
const failuresOf = (column) => column.dataset.failures.filter(readsColumn(column));
const columnsOf = (check) => check.dataset.columns.filter((column) => readsColumn(column)(check));
const tagsOf = (node) => (node.dataset ? node.tags.map(([name]) => name) : (node.tags ?? NONE));
const fullName = (node) => (node.dataset ? `${node.dataset.name}.${node.name}` : node.name);
/** Those that may read a column, or with a dataset's `rows`, any of its columns. */
const exposuresOf = (node) =>
  node.dataset.exposures.filter(
    ({ columnsRead }) => !columnsRead || node.isRows || columnsRead.includes(node),
  );

const project = unpack(JSON.parse(byId("data").textContent));
