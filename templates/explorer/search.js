// The search box: finds datasets, columns, exposures and tags as one types.

const MOST_MATCHES = 40;
const searchBox = byId("search");
const matchList = byId("matches");
let searchIndex;
let activeMatch = 0;

/** A node under its own name, and under each name that dbt has for its dataset. */
function searchEntries(node) {
  const dbtNames = (node.dataset ?? node).dbtNames ?? NONE;
  const inDbt = node.dataset ? dbtNames.map((name) => `${name}.${node.name}`) : dbtNames;
  const tags = [...tagsOf(node), node.dataset && node.pii ? "pii" : ""].join(" ").toLowerCase();
  return [fullName(node), ...inDbt].map((name) => ({
    node,
    own: (node.dataset ? node.name : name.split(".").at(-1)).toLowerCase(),
    full: name.toLowerCase(),
    tags,
  }));
}

/** Every word must be in the full name or a tag. A node's own name counts most: whole, its start, a part. */
function findMatches(query) {
  searchIndex ??= [project.datasets, project.exposures, [...project.tags.values()], project.columns]
    .flat()
    .flatMap(searchEntries);
  const words = query.split(/\s+/);
  const last = words.at(-1).split(".").at(-1);
  const grades = [[], [], [], [], [], []];
  for (const { node, own, full, tags } of searchIndex) {
    if (!words.every((word) => full.includes(word) || tags.includes(word))) continue;
    const isByName = words.every((word) => full.includes(word));
    const grade = [
      full === query,
      own === last,
      own.startsWith(last),
      (isByName && !node.dataset) || own.includes(last),
      isByName,
      true,
    ].indexOf(true);
    grades[grade].push(node);
  }
  return distinct(grades.flat());
}

/** The tags that explain a match. The status already says `pii`. */
function matchingTags(node, query) {
  const isAsked = (name) => query.split(/\s+/).some((word) => name.toLowerCase().includes(word));
  return tagsOf(node).filter((name) => name !== "pii" && isAsked(name));
}

function showMatches() {
  const query = searchBox.value.trim().toLowerCase();
  if (!query) return hideMatches();
  const matches = findMatches(query);
  const options = matches.slice(0, MOST_MATCHES).map((node, at) => {
    const option = linkTo(
      node,
      "a.item",
      icon(node.kind ?? "column"),
      nodeName(node),
      statusBadges(node),
      matchingTags(node, query).map((name) => badge(name, "outline")),
      el("span.type", node.kind ?? typeText(node)),
    );
    setAttributes(option, { id: `match-${at}`, role: "option", tabindex: -1 });
    return option;
  });
  const left = matches.length - options.length;
  const remark = left
    ? `${number(left)} more. Add a word to narrow it.`
    : !options.length && "No dataset, column or tag has that name.";
  // A list box may hold nothing but options.
  fill(matchList, options, remark && el("p.muted", { role: "option", "aria-disabled": "true" }, remark));
  matchList.hidden = false;
  searchBox.setAttribute("aria-expanded", "true");
  activateMatch(0);
}

function hideMatches() {
  matchList.hidden = true;
  fill(matchList);
  searchBox.setAttribute("aria-expanded", "false");
  searchBox.removeAttribute("aria-activedescendant");
}

function activateMatch(position) {
  const options = matchList.querySelectorAll("a");
  if (!options.length) return searchBox.removeAttribute("aria-activedescendant");
  activeMatch = (position + options.length) % options.length;
  options.forEach((option, at) => option.setAttribute("aria-selected", at === activeMatch));
  options[activeMatch].scrollIntoView({ block: "nearest" });
  searchBox.setAttribute("aria-activedescendant", options[activeMatch].id);
}

function leaveSearch() {
  searchBox.value = "";
  viewport.focus();
}

searchBox.addEventListener("input", showMatches);
searchBox.addEventListener("focus", showMatches);
searchBox.addEventListener("blur", hideMatches);
searchBox.addEventListener("keydown", (event) => {
  const action = {
    ArrowDown: () => activateMatch(activeMatch + 1),
    ArrowUp: () => activateMatch(activeMatch - 1),
    Enter: () => byId(`match-${activeMatch}`)?.click(),
    Escape: leaveSearch,
  }[event.key];
  if (!action || event.isComposing) return;
  event.preventDefault();
  action();
});
// The box keeps the focus, or the list would close before the click lands.
matchList.addEventListener("mousedown", (event) => event.preventDefault());
matchList.addEventListener("click", ({ target }) => target.closest("a") && leaveSearch());
