"""The explorer in a Chromium tab, read as a user would read it."""

from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode

WIDE = {"width": 1440, "height": 860}
NARROW = {"width": 390, "height": 800}

COLLISIONS = """() => {
  const found = [];
  const boxOf = (element) => element.getBoundingClientRect();
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.01 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.01;
  const pairs = (elements, what) => elements.forEach((a, at) => elements.slice(at + 1).forEach((b) => {
    if (overlap(boxOf(a), boxOf(b))) found.push(`${what}: ${a.textContent} / ${b.textContent}`);
  }));
  const cards = [...document.querySelectorAll(".card")];
  pairs(cards, "cards overlap");
  for (const card of cards) {
    const labels = [...card.querySelectorAll(".name, .subtitle, .type, .badge, .sign, code, .where, .rest")];
    pairs(labels, "labels overlap");
    const outer = boxOf(card);
    for (const label of labels) {
      const { right, bottom } = boxOf(label);
      if (Math.max(right - outer.right, bottom - outer.bottom) > 0.1) found.push(`out: ${label.textContent}`);
    }
  }
  const frames = cards.map((c) => [c.offsetLeft, c.offsetTop, c.offsetWidth, c.offsetHeight, c.textContent]);
  for (const path of document.querySelectorAll(".link path")) {
    for (let along = 0, length = path.getTotalLength(); along < length; along += 20) {
      const { x, y } = path.getPointAtLength(along);
      const hit = frames.find(([l, t, w, h]) => x > l + 1 && x < l + w - 1 && y > t - 1 && y < t + h + 1);
      if (hit) found.push(`a link crosses: ${hit[4]}`);
    }
  }
  return [...new Set(found)];
}"""


class Tab:
    def __init__(self, page):
        self.page = page
        self.panel = page.locator("#panel")

    def go(self, **selection):
        """As if the address were edited."""
        self.page.evaluate("(address) => { location.hash = address }", urlencode(selection))
        self.settle()

    def resize(self, viewport):
        self.page.set_viewport_size(viewport)
        # The page hears of a new size in the next frame.
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.settle()

    def settle(self):
        """Wait for the cards outside the window too."""
        self.page.wait_for_selector("#world[aria-busy=false]", state="attached")

    @property
    def selection(self):
        return _selection(self.page.url)

    @property
    def columns(self):
        """The dataset and name of each column on the stage."""
        self.settle()
        links = self.page.locator(".card a.row:not(.rows)").evaluate_all("(rows) => rows.map((a) => a.href)")
        return {(part["dataset"], part["column"]) for part in map(_selection, links)}

    @property
    def cards(self):
        self.settle()
        return self.page.locator(".card .head .name").all_text_contents()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def reach(self, title):
        """The names in one list of the panel's reach."""
        heading = self.page.locator("h3", has_text=title)
        return self.section("Reach").locator("> div", has=heading).locator(".name").all_text_contents()

    def search(self, query):
        """The names that the search box offers."""
        self.page.get_by_role("combobox").fill(query)
        return self.page.get_by_role("option").locator(".name").all_text_contents()

    def card(self, name):
        return self.page.locator(".card", has=self.page.locator(".head").get_by_text(name, exact=True))

    def section(self, title):
        return self.panel.locator("section", has=self.page.locator("h2", has_text=title))

    @property
    def facts(self):
        terms, values = (self.panel.locator(f"> dl > {tag}").all_inner_texts() for tag in ("dt", "dd"))
        return dict(zip(terms, values, strict=True))

    def collisions(self):
        """Each place where cards or labels overlap, or a link crosses a card."""
        self.settle()
        return self.page.evaluate(COLLISIONS)


def _selection(url):
    parts = parse_qs(url.partition("#")[2], keep_blank_values=True)
    return {name: values[0] for name, values in parts.items()}


@contextmanager
def opened(browser, url, viewport=WIDE, **options):
    """Fails if the page logs an error, opens a dialog or asks for anything but itself."""
    with browser.new_context(viewport=viewport, **options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == url.partition("#")[0] or faults.append(request.url))
        page.goto(url)
        tab = Tab(page)
        if not page.main_frame.child_frames:
            tab.settle()
        yield tab
        assert faults == []
