// What the other scripts share. Users' text is only ever set as text, never as markup.
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const commas = (count) => count.toLocaleString("en");

const DATA = JSON.parse(one("#data").textContent);
const SLIDES = new Map(DATA.slides.map((slide) => [slide.id, slide]));
const SLIDES_OF = new Map(DATA.slides.map((slide) => [slide.patient, []]));
for (const slide of DATA.slides) SLIDES_OF.get(slide.patient).push(slide);
const FEATURE_WORDS = new Map(DATA.featureWords);
const isBlind = () => document.documentElement.classList.contains("blind");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(text, onclick, className = "link") {
  return element("button", { type: "button", className, onclick }, text);
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

function inflate(base64) {
  return new Response(new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate")));
}

function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
}

// Larger pictures lie in the side folder as scripts, since a page opened from disk may load those but not
// read files. Their names are digests, so another run's folder cannot supply the wrong tissue.
const arrived = new Map();
window.histomineLarger = (name, content) => arrived.set(name, content);

function larger(name) {
  return new Promise((resolve) => {
    if (!name) return resolve(null);
    const script = element("script", { src: `${DATA.folder}/${name}` });
    script.onload = script.onerror = () => {
      script.remove();
      resolve(arrived.get(name) ?? null);
    };
    document.head.append(script);
  }).finally(() => arrived.delete(name));
}

async function fileOf(figure) {
  const packed = one("script.packed", figure);
  if (!packed) return bytesOf(one("img", figure).src.split(",")[1]);
  const pictures = all(".plate img", figure);
  if (!pictures.length) return inflate(packed.text).blob();
  const svg = await inflate(packed.text).text();
  return svg.replace(/"picture:(\d+)"/g, (_, place) => `"${pictures[place].src}"`);
}

for (const control of all("button[data-file]")) {
  control.onclick = async () => save(control.dataset.file, await fileOf(control.closest("figure, .paste")));
}
