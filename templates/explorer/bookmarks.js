// The reader's place in each view, so that Back, a reload and a resize return to it.

const MOST_BOOKMARKS = 100;
const BOOKMARKS_KEY = `lineagekit-places ${location.pathname}`;
const panel = byId("panel");

const bookmarks = new Map(JSON.parse(withStorage(() => sessionStorage.getItem(BOOKMARKS_KEY))));

/** Of the present view: `shown` items of each list, `mostCards`, `camera`, the `top` item and `focus`. */
let bookmark = {};

function openBookmark(address, isReturn) {
  bookmark = (isReturn && bookmarks.get(address)) || { shown: {} };
  bookmarks.delete(address);
  bookmarks.set(address, bookmark);
}

function markPlace() {
  Object.assign(bookmark, { top: topOfPanel(), focus: focusMark() });
}

const landmarks = () => [...panel.querySelectorAll("header, h2, dl, .item, .entry, .formula")];
const depthInPanel = (element) => element.getBoundingClientRect().top - panel.getBoundingClientRect().top;

/** An item and not a distance, since text wraps anew at another width. */
function topOfPanel() {
  if (!panel.scrollTop) return null;
  const all = landmarks();
  const first = all.find((element) => depthInPanel(element) >= 0) ?? all.at(-1);
  return { position: all.indexOf(first), depth: depthInPanel(first) };
}

function scrollPanelToBookmark() {
  const first = bookmark.top && landmarks()[bookmark.top.position];
  if (first) panel.scrollTop += depthInPanel(first) - bookmark.top.depth;
}

const linksTo = (href, region) =>
  [...region.querySelectorAll("a")].filter((link) => link.getAttribute("href") === href);

/** Where the focus is, in terms that outlast a redraw. Null where nothing is redrawn. */
function focusMark() {
  const focused = document.activeElement;
  const region = focused.closest("#panel, #viewport, #toolbar, #notice");
  const href = focused.getAttribute("href");
  return region && { region: region.id, href, position: href ? linksTo(href, region).indexOf(focused) : 0 };
}

/** Focuses the marked link, or if it is gone, the panel or the graph. */
function focusOn({ region, href, position = 0 }) {
  const link = href && linksTo(href, byId(region))[position];
  (link || byId(region === "panel" ? "panel" : "viewport")).focus({ preventScroll: true });
}

panel.addEventListener("scroll", () => (bookmark.top = topOfPanel()));
addEventListener("pagehide", () => {
  markPlace();
  const newest = JSON.stringify([...bookmarks].slice(-MOST_BOOKMARKS));
  withStorage(() => sessionStorage.setItem(BOOKMARKS_KEY, newest));
});
