// The small signs of status, which read the same on cards, in lists and in the panel.

const KIND_SIGNS = { identity: "=", transformation: "ƒ", aggregation: "Σ", conditional: "?", window: "W" };

const badge = (text, tone, title) => el(tone ? `span.badge.${tone}` : "span.badge", { title }, text);
const failureTone = (failures) => (failures.some((check) => check.tone === "bad") ? "bad" : "warn");
const kindsOf = (node) => distinct(node.inputs.map((edge) => edge.kind));
const kindClass = (kind) => (kind in KIND_SIGNS ? kind : "row-input");
const typeText = ({ type, typeGuessed }) => (type ? `${typeGuessed ? "~" : ""}${type}` : "");

function kindSign(kind) {
  return el(`span.sign.${kind}`, { title: kind, role: "img", "aria-label": kind }, KIND_SIGNS[kind]);
}

function kindBadge({ kind, side }) {
  const title = side && `From the ${side} side of a join`;
  return el(`span.badge.kind.${kindClass(kind)}`, { title }, kind.replace("_", " "), side && ` · ${side}`);
}

/** What needs attention on a node, most urgent first, each as `[text, tone]`. */
function statusOf(node) {
  const failures = node.isRows ? NONE : node.dataset ? failuresOf(node) : (node.failures ?? NONE);
  const certainty = node.dataset ? !node.gone && node.certainty : node.doubt;
  return [
    failures.length && [node.dataset ? "failed" : `${failures.length} failed`, failureTone(failures)],
    node.gone && [node.gone.label, "bad"],
    node.pii && ["pii", "pii"],
    certainty && certainty !== "exact" && [certainty, isDoubtful(certainty) ? "warn" : ""],
  ].filter(Boolean);
}

const statusBadges = (node) => statusOf(node).map(([text, tone]) => badge(text, tone));
const statusWidth = (status) => sum(status, ([text]) => textWidth(text) * SMALL_TEXT + 18);
