// A picture that reports drags and dropped files. Points run from 0 to 1, from its top left.

// Jupyter's server closes the connection on a message of more than 10 MiB.
const CHUNK_BYTES = 4 << 20;
const GRAB_PIXELS = 16;

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function rectangle([x0, y0], [x1, y1]) {
  return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
}

function render({ model, el }) {
  const frame = Object.assign(document.createElement("div"), { className: "shaderfit-frame" });
  const image = Object.assign(new Image(), { className: `shaderfit-${model.get("role")}`, draggable: false });
  const overlay = shape("svg", {});
  const invitation = Object.assign(document.createElement("button"), { className: "shaderfit-invitation" });
  const chooser = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  frame.append(image, overlay, invitation, chooser);
  el.append(frame);

  let drag = null; // What the pointer is doing, shown here until the kernel has answered.
  let waiting = false;
  let queued = null;

  // One message at a time, so that a slow kernel is not left with a backlog of positions.
  function send(message) {
    if (waiting && message.kind === "point") queued = message;
    else model.send(message);
    waiting = true;
  }

  function answered() {
    const next = queued;
    [waiting, queued] = [false, null];
    if (next) send(next);
    if (drag?.released) drag = null;
    draw();
  }

  function showPicture() {
    const png = model.get("png");
    URL.revokeObjectURL(image.src);
    if (png?.byteLength) image.src = URL.createObjectURL(new Blob([png], { type: "image/png" }));
    else image.removeAttribute("src");
    draw();
  }

  function draw() {
    const [width, height] = model.get("size");
    const tool = model.get("tool");
    const at = ([x, y]) => [x * width, y * height];
    const path = (points) => points.map(at).join(" ");
    const dot = (point, r, name) => shape("circle", { cx: at(point)[0], cy: at(point)[1], r, class: name });
    Object.assign(frame.style, { width: `${width}px`, height: `${height}px` });
    frame.dataset.tool = tool;
    image.hidden = !image.src;
    invitation.hidden = !image.hidden;
    invitation.textContent = model.get("placeholder");
    invitation.disabled = model.get("role") !== "target";
    const parts = [];
    const outline = drag?.outline ?? model.get("outline");
    if (outline.length) {
      const outside = `M0,0H${width}V${height}H0ZM${path(outline)}Z`;
      parts.push(shape("path", { d: outside, class: "outside" }));
      parts.push(shape("polygon", { points: path(outline), class: "outline" }));
      for (const line of drag?.outline ? [] : model.get("guides")) {
        parts.push(shape("polyline", { points: path(line), class: "guide" }));
      }
      if (tool === "Corners" || tool === "Crop") parts.push(...outline.map((point) => dot(point, 6, "handle")));
    }
    if (drag?.stroke) {
      const thickness = 2 * model.get("brush") * Math.max(width, height);
      const name = tool === "Restore" ? "stroke restore" : "stroke";
      parts.push(shape("polyline", { points: path(drag.stroke), class: name, "stroke-width": thickness }));
    }
    const point = drag?.point ?? model.get("point");
    if (tool === "Light") parts.push(dot(point, 7, "handle"));
    if (tool === "Split") {
      parts.push(shape("polyline", { points: path([[point[0], 0], [point[0], 1]]), class: "split" }));
      parts.push(dot([point[0], 0.5], 6, "handle"));
    }
    overlay.replaceChildren(...parts);
  }

  function pointOf(event) {
    const box = frame.getBoundingClientRect();
    const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return shares.map((share) => Math.min(Math.max(share, 0), 1));
  }

  function move(event) {
    if (!drag || drag.released) return;
    const point = pointOf(event);
    if (drag.stroke) drag.stroke.push(point);
    else if (drag.anchor) drag.outline = rectangle(drag.anchor, point);
    else if (drag.outline) drag.outline[drag.index] = point;
    else send({ kind: "point", point: (drag.point = point) });
    draw();
  }

  frame.addEventListener("pointerdown", (event) => {
    const [tool, outline, point] = [model.get("tool"), model.get("outline"), pointOf(event)];
    if (event.button || !tool || image.hidden) return;
    const [width, height] = model.get("size");
    const near = ([x, y]) => Math.hypot((x - point[0]) * width, (y - point[1]) * height) < GRAB_PIXELS;
    const index = outline.findIndex(near);
    if (tool === "Corners") drag = index < 0 ? null : { outline: [...outline], index };
    else if (tool === "Crop") drag = { anchor: index < 0 ? point : outline[(index + 2) % 4] };
    else if (tool === "Light" || tool === "Split") drag = { point };
    else drag = { stroke: [point] };
    frame.setPointerCapture(event.pointerId);
    // Or the notebook would select text, and start to drag the cell.
    event.preventDefault();
    move(event);
  });
  frame.addEventListener("pointermove", move);
  frame.addEventListener("pointerup", () => {
    if (!drag || drag.released) return;
    drag.released = true;
    if (drag.stroke) send({ kind: "stroke", points: drag.stroke });
    else if (drag.anchor) send({ kind: "crop", points: [drag.anchor, drag.outline[2]] });
    else if (drag.outline) send({ kind: "corner", index: drag.index, points: [drag.outline[drag.index]] });
    else drag = null;
  });

  async function upload(file) {
    for (let start = 0; file && (start < file.size || !start); start += CHUNK_BYTES) {
      const bytes = await file.slice(start, start + CHUNK_BYTES).arrayBuffer();
      model.send({ kind: "file", name: file.name, start, last: start + CHUNK_BYTES >= file.size }, undefined, [bytes]);
    }
  }

  invitation.addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    upload(chooser.files[0]);
    chooser.value = ""; // Or choosing the same file again would be no change.
  });
  for (const name of ["dragover", "drop"]) {
    frame.addEventListener(name, (event) => {
      event.preventDefault();
      event.stopPropagation();
      if (name === "drop") upload(event.dataTransfer.files[0]);
    });
  }

  // A slider reports its values, but not when a drag begins. One of the pictures does that for all controls.
  function pressed({ target, repeat }) {
    if (!repeat && model.get("role") === "render" && el.closest(".shaderfit-explorer")?.contains(target)) {
      model.send({ kind: "press", slider: Boolean(target.closest(".noUi-target")) });
    }
  }

  // It also reports the substance whose controls the pointer rests on, and not each one that it crosses.
  let [substance, resting] = [null, 0];
  function pointed({ type, target, buttons }) {
    if (buttons || model.get("role") !== "render") return;
    const within = type === "pointerover" && el.closest(".shaderfit-explorer")?.contains(target);
    const line = within ? target.closest("[class*=shaderfit-substance-]") : null;
    const name = line?.className.match(/shaderfit-substance-(\S+)/)[1] ?? null;
    clearTimeout(resting);
    if (name !== substance) resting = setTimeout(() => model.send({ kind: "substance", name: (substance = name) }), 100);
  }

  const listening = new AbortController();
  for (const name of ["pointerover", "pointerout"]) {
    window.addEventListener(name, pointed, { capture: true, signal: listening.signal });
  }
  for (const name of ["pointerdown", "keydown"]) {
    window.addEventListener(name, pressed, { capture: true, signal: listening.signal });
  }

  model.on("msg:custom", answered);
  model.on("change:png", showPicture);
  for (const name of ["size", "tool", "outline", "guides", "point", "placeholder"]) model.on(`change:${name}`, draw);
  showPicture();
  return () => {
    listening.abort();
    URL.revokeObjectURL(image.src);
  };
}

export default { render };
