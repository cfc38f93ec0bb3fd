// A slide's map of windows, and the picture that lies over the tissue.
const STEPS_A_CELL = 8;
const RISK_LEVELS = 30;
const LARGEST_OVERLAY = 4096;
const FADE = "#f4f4f4";

async function readCells(map) {
  const buffer = await inflate(map.cells).arrayBuffer();
  const count = buffer.byteLength / 11;
  const [x, y] = [0, 4 * count].map((start) => new Int32Array(buffer, start, count));
  [x[0], y[0]] = [x[0] + STEPS_A_CELL, y[0] + STEPS_A_CELL]; // a cell of room on each side, for outlines
  for (let at = 1; at < count; at++) [x[at], y[at]] = [x[at] + x[at - 1], y[at] + y[at - 1]];
  const [width, height] = [x, y].map((each) => each.reduce((a, b) => Math.max(a, b), 0) + 2 * STEPS_A_CELL);
  const [rows, levels] = [new Uint16Array(buffer, 8 * count, count), new Uint8Array(buffer, 10 * count)];
  const [left, top] = [map.left - map.cell, map.top - map.cell];
  return { ...map, left, top, x, y, rows, levels, width, height, step: map.cell / STEPS_A_CELL };
}

function riskOf(cells, at) {
  const [low, high] = cells.risk;
  return cells.levels[at] > RISK_LEVELS ? NaN : low + ((high - low) * cells.levels[at]) / RISK_LEVELS;
}

function riskColour(share) {
  if (isNaN(share)) return null;
  const [end, weight] = [share > 0 ? [213, 70, 0] : [0, 94, 178], Math.min(Math.abs(share), 1)];
  return `rgb(${end.map((value) => Math.round(247 + (value - 247) * weight))})`;
}

// `layer` is "all", "risk" or the row of one codeword, which keeps its tissue clear while the rest fades.
function paintOverlay(cells, layer) {
  const zoom = Math.min(LARGEST_OVERLAY / Math.max(cells.width, cells.height), 4);
  const pixel = (steps) => Math.round(steps * zoom);
  const canvas = element("canvas", { width: pixel(cells.width), height: pixel(cells.height) });
  const context = canvas.getContext("2d");
  const codewords = BOOKS[cells.book].map(({ target }) => target);
  const colours = codewords.map(({ drop, colour }) => (drop.checked ? null : colour));
  const box = (at, grown = 0) => {
    const [left, top] = [pixel(cells.x[at]), pixel(cells.y[at])];
    const [right, bottom] = [pixel(cells.x[at] + STEPS_A_CELL), pixel(cells.y[at] + STEPS_A_CELL)];
    return [left - grown, top - grown, right - left + 2 * grown || 1, bottom - top + 2 * grown || 1];
  };
  const places = [...cells.rows.keys()];
  if (layer === "all" || layer === "risk") {
    const limit = DATA.codebooks[cells.book].riskLimit;
    for (const at of places) {
      const colour = layer === "all" ? colours[cells.rows[at]] : riskColour(riskOf(cells, at) / limit);
      context.fillStyle = colour ?? "transparent";
      context.fillRect(...box(at));
    }
    return canvas;
  }
  const chosen = places.filter((at) => codewords[cells.rows[at]] === codewords[layer]);
  context.fillStyle = FADE;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.fillStyle = codewords[layer].colour;
  for (const at of chosen) context.fillRect(...box(at, Math.ceil(zoom / 2)));
  for (const at of chosen) context.clearRect(...box(at));
  return Object.assign(canvas, { fades: true });
}

function cellAt(cells, x, y) {
  const [across, down] = [(x - cells.left) / cells.step, (y - cells.top) / cells.step];
  const covers = (start, place) => start <= place && place < start + STEPS_A_CELL;
  return cells.x.findIndex((left, at) => covers(left, across) && covers(cells.y[at], down));
}
