"use strict";
const getById = (id) => document.getElementById(id);
const queryAll = (selector) => [...document.querySelectorAll(selector)];
const [view, drawing, search, list] = ["view", "drawing", "search", "variables"].map(getById);
const entries = queryAll("#variables details");
const nodes = queryAll("#drawing .node");
const edgeElements = queryAll("#drawing [data-ends]");
const normalizeName = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const names = entries.map((entry) => normalizeName(entry.querySelector("bdi").textContent));
const getEndpoints = (element) => element.dataset.ends.split(" ").map(Number);
const MIN_READABLE_SCALE = 0.8;
const MAX_FIT_SCALE = 1.25;
let scale = 1;

// Panning uses native scrolling, so it also works by touch and keyboard.
// `anchor`, a point of the drawing, is moved to the viewport position (x, y).
function setZoom(targetScale, x = view.clientWidth / 2, y = view.clientHeight / 2, anchor = getDrawingPoint(x, y)) {
  scale = Math.min(4, Math.max(Math.min(computeFitScale(drawing.viewBox.baseVal), 0.5), targetScale));
  drawing.style.width = `${drawing.viewBox.baseVal.width * scale}px`;
  drawing.style.setProperty("--stroke-scale", Math.max(1, 0.5 / scale));
  drawing.classList.toggle("zoomed-out", scale < 0.45);
  const current = getDrawingPoint(x, y);
  view.scrollBy((anchor.x - current.x) * scale, (anchor.y - current.y) * scale);
}

function getDrawingPoint(x, y) {
  const { left, top } = view.getBoundingClientRect();
  return new DOMPoint(left + x, top + y).matrixTransform(drawing.getScreenCTM().inverse());
}

function computeFitScale({ width, height }) {
  return Math.min((view.offsetWidth - 4) / width, (view.offsetHeight - 4) / height, MAX_FIT_SCALE);
}

function computeBoundingBox(indices) {
  const boxes = indices.map((index) => nodes[index].getBBox());
  const left = Math.min(...boxes.map((box) => box.x));
  const top = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return { x, y, width: right - left + 80, height: bottom - top + 80 };
}

// Fit all of `indices` if the scale stays readable; otherwise centre on `indices[0]`.
function bringIntoView(indices) {
  const box = computeBoundingBox(indices);
  const fitScale = computeFitScale(box);
  const targetScale = Math.max(MIN_READABLE_SCALE, Math.min(fitScale, Math.max(scale, 1)));
  const anchor = fitScale >= MIN_READABLE_SCALE ? box : computeBoundingBox(indices.slice(0, 1));
  setZoom(targetScale, undefined, undefined, anchor);
}

// An index of -1 clears the selection.
function selectVariable(index) {
  entries.forEach((entry, other) => (entry.open = other === index));
  if (index >= 0) {
    const entry = entries[index];
    entry.hidden = false;
    list.scrollTop = Math.max(list.scrollTop, entry.offsetTop + entry.offsetHeight - list.clientHeight);
    list.scrollTop = Math.min(list.scrollTop, entry.offsetTop);
  }
  if (!drawing) return;
  const incidentElements = new Set(edgeElements.filter((element) => getEndpoints(element).includes(index)));
  const neighbourhood = new Set([index, ...[...incidentElements].flatMap(getEndpoints)]);
  edgeElements.forEach((element) => {
    element.classList.toggle("faded", index >= 0 && !incidentElements.has(element));
  });
  nodes.forEach((node, other) => {
    node.classList.toggle("faded", index >= 0 && !neighbourhood.has(other));
    node.classList.toggle("selected", other === index);
  });
  if (index >= 0) bringIntoView([...neighbourhood]);
}

search.oninput = () => {
  const query = normalizeName(search.value.trim());
  selectVariable(-1);
  entries.forEach((entry, index) => {
    entry.hidden = !names[index].includes(query);
    nodes[index]?.classList.toggle("match", query !== "" && !entry.hidden);
  });
  const count = entries.filter((entry) => !entry.hidden).length;
  getById("match-count").value = query && `${count} of ${entries.length} match`;
};

search.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  const exactIndex = names.indexOf(normalizeName(search.value.trim()));
  selectVariable(exactIndex >= 0 ? exactIndex : entries.findIndex((entry) => !entry.hidden));
};

document.onkeydown = (event) => event.key === "Escape" && selectVariable(-1);

document.onclick = (event) => {
  const entry = event.target.closest("summary")?.parentNode;
  const link = event.target.closest("a[data-variable]");
  if (entry) selectVariable(entry.open ? -1 : entries.indexOf(entry));
  if (link) selectVariable(Number(link.dataset.variable));
  if (entry || (link && list.contains(link))) event.preventDefault();
};

getById("weight")?.addEventListener("change", (event) => {
  getById("graph").dataset.weight = event.target.value;
});

if (drawing) {
  let [isDragging, dragDistance] = [false, 0];
  view.onpointerdown = ({ target, offsetX, offsetY }) => {
    const isOnScrollbar = target === view && (offsetX > view.clientWidth || offsetY > view.clientHeight);
    [isDragging, dragDistance] = [!isOnScrollbar, 0];
  };
  document.onpointerup = () => (isDragging = false);
  view.onpointermove = (event) => {
    if (!isDragging || event.buttons !== 1 || event.pointerType === "touch") return;
    dragDistance += Math.hypot(event.movementX, event.movementY);
    view.scrollBy(-event.movementX, -event.movementY);
  };
  view.onclick = (event) => dragDistance < 5 && selectVariable(nodes.indexOf(event.target.closest(".node")));
  // Browsers report a trackpad pinch as a wheel event with `ctrlKey` set.
  const handleWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = view.getBoundingClientRect();
    const step = Math.max(-30, Math.min(30, -event.deltaY));
    setZoom(scale * Math.exp(step / 100), event.clientX - left, event.clientY - top);
  };
  view.addEventListener("wheel", handleWheel, { passive: false });
  getById("zoom-in").onclick = () => setZoom(scale * 1.5);
  getById("zoom-out").onclick = () => setZoom(scale / 1.5);
  const showAll = () => {
    selectVariable(-1);
    setZoom(computeFitScale(drawing.viewBox.baseVal));
  };
  getById("fit").onclick = showAll;
  // If the complete drawing is readable, size the viewport to it; otherwise use the window height.
  const { width, height } = drawing.viewBox.baseVal;
  const initialScale = Math.min((view.offsetWidth - 4) / width, height < 480 ? MAX_FIT_SCALE : 0.9);
  if (initialScale >= 0.6 && initialScale * height < 1200) {
    view.parentNode.style.setProperty("--height", `${initialScale * height + 8}px`);
  }
  showAll();
}
