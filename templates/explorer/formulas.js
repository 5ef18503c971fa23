// How a column is worked out, and the conditions on a dataset's rows.

const FIRST_FORMULAS = 8;

/** A long one scrolls, so the keyboard must be able to reach it. */
function codeBlock(text) {
  const isLong = text.length > 300 || text.split("\n").length > 9;
  return isLong ? el("pre.long", { tabindex: 0 }, text) : el("pre", text);
}

function formulaItem({ text, meanings, within, place }, label) {
  return el(
    "div.formula",
    label && el("div.label", label),
    codeBlock(text),
    meanings && el("p.muted", meanings),
    (place || within) && el("code.place", [place, within && `in ${within}`].filter(Boolean).join(" ")),
  );
}

/** Its inner steps in order, then the formula of each branch or writer, or each condition. */
function formulasOf(node) {
  if (!node.derivation) {
    const where = place(node);
    return node.expression
      ? formulaItem({ text: node.expression, place: where })
      : where && el("code.place", where);
  }
  const [steps, last] = node.derivation.map((positions) => positions.map(project.formulaAt));
  const labelOf = (at) =>
    last.length > 1 ? `Result ${at + 1} of ${last.length}` : steps.length > 0 && "Result";
  const list = (title, labelled) =>
    paged(`${title} of ${fullName(node)}`, labelled, (each) => formulaItem(...each), FIRST_FORMULAS);
  return [
    list(
      "Steps",
      steps.map((step, at) => [step, [`Step ${at + 1}`, step.name].filter(Boolean).join(": ")]),
    ),
    list(
      "Formulas",
      last.map((formula, at) => [formula, !node.isRows && labelOf(at)]),
    ),
  ];
}

function rowsSection({ rows }) {
  const sources = bySource(rows.inputs.filter((edge) => edge.kind !== "reads"));
  return (
    (rows.derivation || sources.length > 0) &&
    el(
      "section.hop",
      el("h2", "Which rows"),
      rows.derivation && formulasOf(rows),
      paged("Row inputs", sources, sourceItem, 10),
    )
  );
}

/** The filters, joins, groupings and sorts that read a column itself. */
function conditionSection(column) {
  const readers = distinct(column.rowOutputs.map((edge) => edge.target));
  const conditions = readers.flatMap(({ dataset, derivation, conditionReads }) =>
    (derivation?.[1] ?? NONE)
      .filter((_, at) => conditionReads[at].some((position) => project.columns[position] === column))
      .map((position) => [project.formulaAt(position), dataset]),
  );
  // The steps that a meaning names are listed only with the dataset.
  const draw = ([condition, dataset]) =>
    formulaItem({ ...condition, meanings: null }, linkTo(dataset, "a", dataset.name));
  return listSection("Conditions that read it", conditions, draw, 4);
}
