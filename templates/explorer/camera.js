// Pan, zoom and fit, by mouse, touch and wheel.

const viewport = byId("viewport");
const world = byId("world");
const MARGIN = 24;
// The least scales that a scene opens at. The overview's smallest text is then 10 pixels high.
const OVERVIEW_SCALE = 0.85;
const TRACE_SCALE = 0.75;
const DRAG_THRESHOLD = 4;

const camera = {
  x: 0,
  y: 0,
  scale: 1,
  size: { width: 0, height: 0 },

  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    world.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  },

  panBy(right, down) {
    if (!right && !down) return;
    this.moveTo(this.x + right, this.y + down);
    this.mark();
  },

  zoomBy(factor, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
    const scale = clamp(this.scale * factor, Math.min(0.2, this.scaleToFit(this.size)), 2.5);
    const ratio = scale / this.scale;
    this.moveTo(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
    this.mark();
  },

  /** Bookmarks the point in the middle of the window, which means the same in a window of another size. */
  mark() {
    const { x, y, scale, size } = this;
    const middle = { x: (viewport.clientWidth / 2 - x) / scale, y: (viewport.clientHeight / 2 - y) / scale };
    bookmark.camera = { ...middle, scale, width: size.width, height: size.height };
  },

  room() {
    const inside = (length) => Math.max(length - 2 * MARGIN, MARGIN);
    return { width: inside(viewport.clientWidth), height: inside(viewport.clientHeight) };
  },

  scaleToFit({ width, height }) {
    const room = this.room();
    return Math.min(1.1, room.width / width, room.height / height);
  },

  fit() {
    this.centre(this.scaleToFit(this.size), { x: 0, y: 0 });
    this.mark();
  },

  /** Shows what the reader last moved to; else everything, if readable; else what is around `point`. */
  frame(size, point, leastScale) {
    this.size = size;
    if (bookmark.camera?.width === size.width && bookmark.camera.height === size.height) {
      const { x, y, scale } = bookmark.camera;
      this.moveTo(viewport.clientWidth / 2 - x * scale, viewport.clientHeight / 2 - y * scale, scale);
      return;
    }
    const [whole, across] = [size, { ...size, height: 0 }].map((part) => this.scaleToFit(part));
    this.centre(whole >= leastScale ? whole : clamp(across, leastScale, 0.9), point);
  },

  centre(scale, point) {
    const along = (room, length, at) =>
      length * scale <= room - 2 * MARGIN + 1
        ? (room - length * scale) / 2
        : clamp(room / 2 - at * scale, room - MARGIN - length * scale, MARGIN);
    const { clientWidth, clientHeight } = viewport;
    this.moveTo(
      along(clientWidth, this.size.width, point.x),
      along(clientHeight, this.size.height, point.y),
      scale,
    );
  },

  /** A test of whether any part of a card is in the window. */
  sight() {
    const meets = (shift, start, length, room) =>
      shift + start * this.scale < room && shift + (start + length) * this.scale > 0;
    const { clientWidth, clientHeight } = viewport;
    return ({ x, y, width, height }) =>
      meets(this.x, x, width, clientWidth) && meets(this.y, y, height, clientHeight);
  },

  reveal(element) {
    const [box, frame] = [element, viewport].map((each) => each.getBoundingClientRect());
    const shift = (start, end, least, most) =>
      Math.max(least + MARGIN - start, Math.min(0, most - MARGIN - end));
    this.panBy(
      shift(box.left, box.right, frame.left, frame.right),
      shift(box.top, box.bottom, frame.top, frame.bottom),
    );
  },
};

const pointers = new Map();
let dragged = false;

function inViewport({ clientX, clientY }) {
  const { left, top } = viewport.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

viewport.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (event.isPrimary) pointers.clear();
  pointers.set(event.pointerId, inViewport(event));
  dragged = false;
});

viewport.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = inViewport(event);
  const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  if (!dragged && apart(before, now) < DRAG_THRESHOLD) return;
  dragged = true;
  // Once captured, the pointer's release is no click on the card where the drag began.
  viewport.setPointerCapture(event.pointerId);
  const other = [...pointers.values()].find((point) => point !== before);
  if (other) camera.zoomBy(apart(now, other) / (apart(before, other) || 1), other.x, other.y);
  else camera.panBy(now.x - before.x, now.y - before.y);
  pointers.set(event.pointerId, now);
});

for (const type of ["pointerup", "pointercancel"])
  addEventListener(type, (event) => pointers.delete(event.pointerId));
viewport.addEventListener("dragstart", (event) => event.preventDefault());

viewport.addEventListener(
  "wheel",
  (event) => {
    // In a notebook, the plain wheel keeps scrolling the notebook.
    if (isEmbedded && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    const { x, y } = inViewport(event);
    // Browsers report a pinch on a trackpad as the wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey)
      camera.zoomBy(Math.exp(-clamp(event.deltaY * unit, -25, 25) / 100), x, y);
    else camera.panBy(-event.deltaX * unit, -event.deltaY * unit);
  },
  { passive: false },
);

viewport.addEventListener("focusin", ({ target }) => {
  if (target !== viewport && target.matches(":focus-visible")) camera.reveal(target);
});

byId("zoom-in").addEventListener("click", () => camera.zoomBy(1.25));
byId("zoom-out").addEventListener("click", () => camera.zoomBy(0.8));
byId("fit").addEventListener("click", () => camera.fit());
