// Fetches frames one at a time, and hands them to the view of their kind. Text from the run is only ever set as text.

import { BodiesView } from "./bodies.js";
import { MeshView } from "./mesh.js";

const token = encodeURIComponent(new URLSearchParams(location.search).get("token"));
const element = (id) => document.getElementById(id);
const nextPaint = () => new Promise(requestAnimationFrame); // a hidden tab never paints, so it asks for nothing

function send(command) {
  fetch(`control?token=${token}`, { method: "POST", body: command }).catch(() => {}); // the frames report a lost run
}

/** The frame after the one numbered `after`, or null if there is none yet. */
async function fetchFrame(after) {
  const response = await fetch(`frame?token=${token}&after=${after}`);
  if (response.status === 204) return null;
  if (!response.ok) throw new Error(await response.text());
  const bytes = await response.arrayBuffer();
  const length = new DataView(bytes).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
  return { ...header, number: Number(response.headers.get("Frame-Number")), array: bytes.slice(4 + length) };
}

function showFacts(facts) {
  const list = element("facts");
  while (list.children.length < 2 * facts.length) list.append(document.createElement("dt"), document.createElement("dd"));
  facts.flat().forEach((text, n) => {
    if (list.children[n].textContent !== text) list.children[n].textContent = text;
  });
}

function openView(kind) {
  const canvas = element("picture");
  const view = new (kind === "bodies" ? BodiesView : MeshView)(canvas, send);
  element(kind).hidden = false;
  new ResizeObserver(() => {
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    view.draw();
  }).observe(canvas);
  return view;
}

async function follow() {
  let view = null;
  let after = 0;
  const arrivals = [];
  for (;;) {
    const [result] = await Promise.allSettled([fetchFrame(after), nextPaint()]);
    if (result.status === "rejected") {
      element("state").textContent = "ended, or out of reach";
      await new Promise((resume) => setTimeout(resume, 2000));
      continue;
    }
    const frame = result.value;
    if (!frame) continue;
    after = frame.number;
    arrivals.push(performance.now());
    if (arrivals.length > 30) arrivals.shift();
    const rate = (1000 * (arrivals.length - 1)) / (arrivals.at(-1) - arrivals[0]) || 0;
    element("state").textContent = frame.paused ? "paused" : `${rate.toFixed(rate < 10 ? 1 : 0)} frames/s`;
    element("note").textContent = frame.note ?? "";
    showFacts(frame.facts);
    view ??= openView(frame.kind);
    view.show(frame);
  }
}

follow().catch((error) => (element("note").textContent = error.message));
