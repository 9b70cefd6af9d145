import { HORIZON, fromDisc, toDisc } from "./dome.js";

const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const clone = (template) => $(template).content.firstElementChild.cloneNode(true);
const MOST_LIGHTS = 8;

const state = { photo: null, lighting: null, preset: null, selected: 0, glows: [] };
const selectedLight = () => state.lighting.light[state.selected];

async function request(route, query = {}, body = undefined) {
  const url = `${route}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { method: body ? "POST" : "GET", body }).catch(() => {
    throw new Error("the studio has stopped: run relight studio again");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

const sendLighting = (route, query) =>
  request(route, { photo: state.photo.id, ...query }, JSON.stringify(state.lighting));

function say(text, isError = false) {
  $("#message").textContent = text;
  $("#message").classList.toggle("error", isError);
}

async function attempt(label, action) {
  say(label);
  try {
    await action();
    say("");
  } catch (error) {
    say(error.message, true);
  }
}

// One request is in flight at a time, and the next takes the newest lights, so a drag never lags.
let rendering = false;
let stale = false;

async function render() {
  stale = true;
  if (rendering) return;
  rendering = true;
  $("#views").ariaBusy = "true";
  try {
    while (stale) {
      stale = false;
      await showResult(await (await sendLighting("render")).json());
    }
  } catch (error) {
    say(error.message, true);
  }
  rendering = false;
  $("#views").ariaBusy = "false";
}

async function showResult({ images, milliseconds, glows, difference }) {
  const notes = milliseconds.map((time) => `network ${time.toFixed(1)} ms`);
  if (difference) {
    const { gain, psnr, worst } = difference;
    notes.push(worst ? `×${gain} · ${psnr.toFixed(1)} dB · worst ${worst} of 255` : "identical");
  }
  const shown = all("#views figure").map((figure, index) => {
    figure.querySelector("span").textContent = notes[index];
    figure.querySelector("img").src = images[index];
    return figure.querySelector("img").decode();
  });
  await Promise.all(shown);
  state.glows = glows;
  showLights();
  placeOverlay();
}

function placeOverlay() {
  if (!state.photo) return;
  const stage = $("main").getBoundingClientRect();
  const image = $("#views img").getBoundingClientRect();
  const radius = Math.min(0.5 * Math.max(image.width, image.height), 0.42 * Math.min(stage.width, stage.height));
  // The dome sits on the face, as far as that leaves all of it within reach.
  const inside = (at, low, high) => Math.min(Math.max(at, low + radius + 20), high - radius - 20);
  const [across, down] = state.photo.centre;
  const lengths = {
    left: image.left - stage.left,
    top: image.top - stage.top,
    width: image.width,
    height: image.height,
    "--radius": radius,
    "--x": inside(image.left + across * image.width, stage.left, stage.right) - image.left,
    "--y": inside(image.top + down * image.height, stage.top, stage.bottom) - image.top,
  };
  for (const [name, length] of Object.entries(lengths)) {
    $("#overlay").style.setProperty(name, `${length}px`);
  }
}

function lightButtons(parent, className) {
  const buttons = () => [...parent.querySelectorAll("button")];
  while (buttons().length < state.lighting.light.length) {
    const index = buttons().length;
    const button = Object.assign(document.createElement("button"), { className });
    button.textContent = index + 1;
    button.ariaLabel = `Light ${index + 1}`;
    button.onpointerdown = button.onclick = () => {
      state.selected = index;
      showLights();
    };
    parent.append(button);
  }
  for (const spare of buttons().slice(state.lighting.light.length)) spare.remove();
  buttons().forEach((button, index) => {
    button.ariaPressed = index === state.selected;
    button.style.setProperty("--glow", state.glows[index] ?? "#fff");
  });
  return buttons();
}

function showValue(input, value) {
  input.value = value;
  const output = input.parentElement.querySelector("output");
  if (output) output.value = input.dataset.unit ? value + input.dataset.unit : value.toFixed(2);
}

function showLights() {
  lightButtons($("#lights"), "chip");
  lightButtons($("#dome"), "orb").forEach((orb, index) => {
    const { x, y, behind } = toDisc(state.lighting.light[index]);
    Object.assign(orb.style, { left: `${50 + 50 * x}%`, top: `${50 + 50 * y}%` });
    orb.classList.toggle("behind", behind);
  });
  for (const input of all("#light input")) showValue(input, selectedLight()[input.name]);
  showValue($("#ambient"), state.lighting.ambient);
  for (const button of all("#presets button")) button.ariaPressed = button.name === state.preset;
  $("#add").disabled = state.lighting.light.length >= MOST_LIGHTS;
  $("#remove").disabled = state.lighting.light.length <= 1;
}

function changed(preset = null) {
  state.preset = preset;
  showLights();
  if (state.photo) render();
}

function choosePreset(name) {
  state.lighting = structuredClone(presets[name]);
  state.selected = 0;
  changed(name);
}

function setMode(mode) {
  $("main").dataset.mode = mode;
  for (const button of all("#modes button")) button.ariaPressed = button.dataset.mode === mode;
}

function showPhoto(photo) {
  state.photo = photo;
  document.body.classList.remove("empty");
  for (const element of all(".needs-photo")) element.inert = false;
  const faces = photo.faces === 1 ? "1 face" : `${photo.faces} faces`;
  $("#about").textContent = `${photo.name} · ${photo.width} × ${photo.height} · ${faces}`;
  $("#views").style.setProperty("--aspect", photo.width / photo.height);
  $("#before img").src = photo.original;
  for (const button of all("#presets button")) {
    button.querySelector("img").src = photo.thumbnails[button.name];
  }
  render();
}

function openPhoto(file) {
  if (!file) return;
  attempt(`Opening ${file.name}…`, async () => {
    showPhoto(await (await request("photo", { name: file.name }, file)).json());
  });
}

function suggest(route, body) {
  attempt("Reading the light…", async () => {
    state.lighting = await (await request(route, { photo: state.photo.id }, body)).json();
    state.selected = 0;
    changed();
  });
}

function download(route, name) {
  attempt(`Saving ${name}…`, async () => {
    const href = URL.createObjectURL(await (await sendLighting(route, { name })).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

function dragLight(event) {
  if (!$("#dome").hasPointerCapture(event.pointerId)) return;
  const { left, top, width } = $("#dome").getBoundingClientRect();
  const [x, y] = [event.clientX - left, event.clientY - top].map((at) => (2 * at) / width - 1);
  Object.assign(selectedLight(), fromDisc(x, y));
  changed();
}

const { models, presets, photo } = await (await request("state")).json();

for (const title of models.length > 1 ? [...models, "Difference"] : models) {
  const view = clone("#view");
  view.querySelector("b").textContent = view.querySelector("img").alt = title;
  $("#views").append(view);
}
$("#views").style.setProperty("--count", $("#views").children.length);
for (const name of Object.keys(presets)) {
  const button = Object.assign(clone("#preset"), { name, onclick: () => choosePreset(name) });
  button.querySelector("span").textContent = name;
  $("#presets").append(button);
}

$("#dome").onpointerdown = (event) => {
  $("#dome").setPointerCapture(event.pointerId);
  if (!event.target.matches(".orb")) dragLight(event);
};
$("#dome").onpointermove = dragLight;
$("#light").oninput = ({ target }) => {
  selectedLight()[target.name] = target.type === "range" ? target.valueAsNumber : target.value;
  changed();
};
$("#ambient").oninput = ({ target }) => {
  state.lighting.ambient = target.valueAsNumber;
  changed();
};
$("#add").onclick = () => {
  const { azimuth, elevation } = selectedLight();
  const fill = { ...presets.natural.light[0], azimuth: -azimuth || 60, elevation, intensity: 0.4 };
  state.selected = state.lighting.light.push(fill) - 1;
  changed();
};
$("#remove").onclick = () => {
  state.lighting.light.splice(state.selected, 1);
  state.selected = 0;
  changed();
};
$("#divider").oninput = ({ target }) => $("#overlay").style.setProperty("--split", `${target.value}%`);
for (const button of all("#modes button")) button.onclick = () => setMode(button.dataset.mode);
$("#open").onclick = $("#welcome").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  openPhoto(target.files[0]);
  target.value = "";
};
$("#auto").onclick = () => suggest("auto", "{}");
for (const route of ["like", "env"]) {
  $(`#${route}`).onclick = () => $(`#${route}-file`).click();
  $(`#${route}-file`).onchange = ({ target }) => {
    if (target.files[0]) suggest(route, target.files[0]);
    target.value = "";
  };
}
$("#save").onclick = () => download("save", state.photo.saveAs);
$("#save-lights").onclick = () => download("lights", "lights.toml");
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openPhoto(event.dataTransfer.files[0]);
};
document.onpaste = (event) => openPhoto(event.clipboardData.files[0]);
new ResizeObserver(placeOverlay).observe($("main"));

for (const element of all(".needs-photo")) element.inert = true;
$("#horizon").style.inset = `${50 * (1 - HORIZON)}%`;
setMode("after");
choosePreset("natural");
if (photo) showPhoto(photo);
