// Making elements and words. Users' text only ever becomes a text node or an attribute's value.

const byId = (id) => document.getElementById(id);

/** `el("a.row.selected", { href }, "text", child)`. Empty children and attributes are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) setAttributes(element, children.shift());
  return append(element, children);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  return append(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  return append(element, children);
}

function append(element, children) {
  for (const child of children) {
    if (Array.isArray(child)) append(element, child);
    else if (child) element.append(child);
  }
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, value);
  }
}

function button(label, action) {
  const element = el("button", label);
  element.addEventListener("click", action);
  return element;
}

/** A name that loses its middle where it does not fit, since names tend to differ at their ends. */
function shortened(name, fits, kept = 10) {
  // The parts do not meet at a space, which would not be drawn.
  const [, start, end] = (!fits && name.match(new RegExp(`^(.{0,${kept - 1}}\\S)(\\S.{5,})$`, "su"))) || NONE;
  if (!end) return el("span.name", { title: name }, name);
  return el("span.name.parted", { title: name }, el("span", start), el("span.end", el("bdi", end)));
}

const ICONS = {
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  view: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.3a1.7 1.7 0 1 0 .01 0",
  temporary: "M4 2h8M4 14h8M5 2c0 6 6 6 6 12M11 2c0 6-6 6-6 12",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  frame: "M5 2.5H2.5v11H5M11 2.5h2.5v11H11M6 6h4M6 10h4",
  exposure: "M2.5 2.5v11h11M6 10.5v-3M9 10.5v-6M12 10.5v-4",
  group: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  shield: "M8 2l5 2v4c0 3-2.2 5-5 6-2.8-1-5-3-5-6V4z",
  tag: "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5h.01",
  column: "M5.5 2h5v12h-5zM5.5 6h5",
};

const drawnIcons = new Map();

function icon(name) {
  const draw = () =>
    svg(
      "svg",
      { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" },
      svg("path", { d: ICONS[name] }),
    );
  return entry(drawnIcons, name, draw).cloneNode(true);
}

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, weight = 400) {
  const font = `${weight} 13px ${SANS}`;
  if (ruler.lastFont !== font) ruler.font = ruler.lastFont = font;
  return ruler.measureText(text).width;
}

// Types, subtitles and badges are this much smaller than names.
const SMALL_TEXT = 12 / 13;
const SANS = getComputedStyle(document.body).fontFamily;
const number = new Intl.NumberFormat("en-US").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const place = ({ file, line }) => (file && line ? `${file}:${line}` : file || (line ? `line ${line}` : ""));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const distinct = (items) => [...new Set(items)];
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const largest = (items, measure) => items.reduce((most, item) => Math.max(most, measure(item)), 0);
const byName = (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name));

function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) entry(groups, keyOf(item), () => []).push(item);
  return groups;
}
