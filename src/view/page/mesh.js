// A slice or projection of the mesh with its axes, and the run's history. Places come as shares of an axis, 0 to 1.

const element = (id) => document.getElementById(id);
const choices = ["field", "scale", "mode", "axis", "depth"];
const margin = { left: 96, right: 136, top: 56, bottom: 64 };
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function short(value) {
  const rounded = Number(value.toPrecision(4));
  return rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e5) ? String(rounded) : rounded.toExponential();
}

function label([, text, exponent]) {
  return text + [...exponent].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("");
}

function title({ choice, dimensions, at }) {
  if (dimensions < 3) return choice.field;
  if (choice.mode === "projection") return `${choice.field} integrated along ${choice.axis}`;
  return `${choice.field} at ${choice.axis} = ${short(at)}`;
}

function imageOf({ pixels: [width, height], palette, array }) {
  const colours = new Uint32Array(new Uint8Array(palette.flatMap((entry) => [...entry, 255])).buffer);
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const entries = new Uint8Array(array);
  for (let row = 0; row < height; ++row) {
    const from = (height - 1 - row) * width;
    for (let column = 0; column < width; ++column) pixels[row * width + column] = colours[entries[from + column]];
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function newChart() {
  const figure = document.createElement("figure");
  figure.innerHTML = `<figcaption><span></span><output></output></figcaption>
    <svg viewBox="0 0 1 1" preserveAspectRatio="none"><polyline/></svg>`;
  return figure;
}

function showHistory([time, ...curves]) {
  const charts = element("history");
  curves.forEach(({ name, values }, n) => {
    const chart = charts.children[n] ?? charts.appendChild(newChart());
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const steady = most - least <= 1e-12 * Math.abs(most); // rounding is no trend
    const [start, span] = [time.values[0], time.values.at(-1) - time.values[0] || 1];
    const points = values.map((value, i) => [(time.values[i] - start) / span, steady ? 0.5 : (most - value) / (most - least)]);
    chart.querySelector("span").textContent = name;
    chart.querySelector("output").textContent = steady ? short(most) : `${short(least)} to ${short(most)}`;
    chart.querySelector("polyline").setAttribute("points", points.join(" "));
  });
}

export class MeshView {
  constructor(canvas, send) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    for (const name of choices) element(name).onchange = () => send(`${name} ${element(name).value}`);
    for (const name of ["outlines", "stars"]) element(name).onchange = () => this.draw();
  }

  show(frame) {
    if (!this.frame) {
      element("field").append(...frame.fields.map((name) => new Option(name, name)));
      for (const part of document.querySelectorAll(".solid")) part.hidden = frame.dimensions < 3;
      element("done").hidden = false;
    }
    for (const name of choices) {
      if (frame.choice[name] !== this.frame?.choice[name]) element(name).value = frame.choice[name];
    }
    element("depth").disabled = frame.choice.mode === "projection";
    element("done").value = frame.done;
    this.frame = frame;
    this.image = frame.pixels ? imageOf(frame) : null;
    showHistory(frame.history);
    this.draw();
  }

  /** Fits the data between the margins. */
  layOut() {
    const room = [this.canvas.clientWidth - margin.left - margin.right, this.canvas.clientHeight - margin.top - margin.bottom];
    const shape = this.frame.pixels ?? [8, 5];
    const zoom = Math.max(Math.min(room[0] / shape[0], room[1] / shape[1]), 0.01);
    [this.width, this.height] = shape.map((side) => Math.round(side * zoom));
    this.left = margin.left + Math.round((room[0] - this.width) / 2);
    this.top = margin.top + Math.round((room[1] - this.height) / 2);
  }

  x(place) {
    return this.left + place * this.width;
  }

  y(place) {
    return this.top + (1 - place) * this.height;
  }

  draw() {
    const { context, frame } = this;
    this.layOut();
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    if (this.image) {
      context.drawImage(this.image, this.left, this.top, this.width, this.height);
      this.drawColourBar();
    } else {
      this.drawLine(new Float32Array(frame.array));
    }
    if (element("outlines").checked) this.drawOutlines();
    if (element("stars").checked) this.drawStars();
    this.drawAxes();
  }

  text(text, x, y, align, size = 13) {
    Object.assign(this.context, { font: `${size}px system-ui, sans-serif`, textAlign: align, textBaseline: "middle" });
    this.context.fillStyle = colour("text");
    this.context.fillText(text, x, y);
  }

  drawAxes() {
    const { context, frame } = this;
    context.lineWidth = 1;
    context.strokeStyle = colour("dim");
    context.strokeRect(this.left - 0.5, this.top - 0.5, this.width + 1, this.height + 1);
    let free = -Infinity; // where the last label ends
    for (const tick of frame.across.ticks) {
      if (this.x(tick[0]) - 4 * label(tick).length < free) continue;
      this.text(label(tick), this.x(tick[0]), this.y(0) + 18, "center");
      context.fillRect(Math.round(this.x(tick[0]) - 0.5), this.y(0), 1, 6);
      free = this.x(tick[0]) + 4 * label(tick).length + 6;
    }
    for (const tick of frame.up.ticks) {
      this.text(label(tick), this.left - 10, this.y(tick[0]), "right");
      context.fillRect(this.left - 6, Math.round(this.y(tick[0]) - 0.5), 6, 1);
    }
    this.text(frame.across.name, this.x(0.5), this.y(0) + 42, "center", 15);
    if (this.image) this.text(frame.up.name, this.left - 76, this.y(0.5), "center", 15);
    this.text(title(frame), this.left, this.top - 24, "left", 17);
  }

  drawColourBar() {
    const { context, frame } = this;
    const left = this.x(1) + 22;
    const gradient = context.createLinearGradient(0, this.y(0), 0, this.y(1));
    frame.palette.forEach((entry, n) => gradient.addColorStop(n / 255, `rgb(${entry})`));
    context.fillStyle = gradient;
    context.fillRect(left, this.top, 16, this.height);
    for (const tick of frame.colourTicks) {
      this.text(label(tick), left + 26, this.y(tick[0]), "left");
      context.fillRect(left + 16, Math.round(this.y(tick[0]) - 0.5), 5, 1);
    }
  }

  drawLine(points) {
    const { context } = this;
    context.beginPath();
    for (let n = 0; n < points.length; n += 2) context.lineTo(this.x(points[n]), this.y(Math.max(points[n + 1], 0)));
    Object.assign(context, { strokeStyle: colour("accent"), lineWidth: 2, lineJoin: "round" });
    context.stroke();
  }

  drawOutlines() {
    const { context } = this;
    context.beginPath();
    for (const [left, bottom, right, top] of this.frame.outlines) {
      const [x, y, xEnd, yEnd] = [this.x(left), this.y(top), this.x(right), this.y(bottom)].map(Math.round);
      for (const row of [y, yEnd]) context.rect(x, row, xEnd - x, 1);
      for (const column of [x, xEnd]) context.rect(column, y, 1, yEnd - y);
    }
    context.save(); // a difference shows on light colours and on dark ones; one fill draws a shared edge once
    Object.assign(context, { fillStyle: "#404040", globalCompositeOperation: "difference" });
    context.fill();
    context.restore();
  }

  drawStars() {
    const { context, frame } = this;
    const heaviest = frame.stars.reduce((most, star) => Math.max(most, star[2]), Number.MIN_VALUE);
    Object.assign(context, { fillStyle: "#78e1ff", strokeStyle: "#000", lineWidth: 1 });
    for (const [across, up, mass] of frame.stars) {
      context.beginPath();
      context.arc(this.x(across), this.y(up), 2.5 + 3.5 * Math.cbrt(mass / heaviest), 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }
}
