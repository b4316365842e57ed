// The page's forms, and its requests to the server.

import { counted, element, fileResult, prediction, verdict } from "./results.js";

const byId = (id) => document.getElementById(id);
const state = { model: null, wordings: [], jurors: [], asked: null };

async function request(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  let response;
  try {
    response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  } catch {
    throw new Error("The server can't be reached. Check that it is still running.");
  }
  const answer = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

// Shows the outcome of a request in one place on the page. An answer that a later request has overtaken is dropped.
function panel(content, error) {
  let latest = 0;
  return async (work) => {
    const mine = ++latest;
    byId(content).setAttribute("aria-busy", "true");
    const [parts, fault] = await work().then((made) => [made, ""], (failure) => [[], failure.message]);
    if (mine !== latest) return null;
    byId(content).replaceChildren(...parts);
    byId(content).removeAttribute("aria-busy");
    byId(error).textContent = fault;
    return !fault;
  };
}

const showPrediction = panel("prediction", "error");
const showVerdict = panel("verdict", "jury-error");
const showFile = panel("file-result", "file-error");

const labelled = (text, input) => element("label", {}, text, " ", input);
const titled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

function wording(letter) {
  const { segments, values, judges } = state.model;
  const parts = segments.map(() => element("textarea", { rows: segments.length > 1 ? 3 : 4, dir: "auto" }));
  const phrases = () => Array.from({ length: values }, () => element("input", { type: "text" }));
  const [safe, unsafe] = [phrases(), phrases()];
  const scores = judges.map(() => element("input", { type: "number", step: "any" }));
  const node = element(
    "fieldset",
    { className: `wording-${"AB".indexOf(letter)}` },
    element("legend", {}, `Wording ${letter}`),
    ...parts.map((part, index) => labelled(segments.length > 1 ? titled(segments[index]) : "Text", part)),
    ...scores.map((score, index) => labelled(`Score by ${judges[index]}`, score)),
    values > 0 &&
      element(
        "div",
        { className: "pairs" },
        ...safe.map((input, index) => labelled(`Value ${index + 1} of those who find it safe`, input)),
        ...unsafe.map((input, index) => labelled(`Value ${index + 1} of those who find it unsafe`, input)),
      ),
  );
  const filled = (inputs) => inputs.map((input) => input.value.trim()).filter(Boolean);
  function read() {
    const item = { segments: parts.map((part) => part.value), safe: filled(safe), unsafe: filled(unsafe) };
    const given = item.safe.length + item.unsafe.length;
    const which = byId("compare").checked ? ` for wording ${letter}` : "";
    if (!parts.at(-1).value.trim()) throw new Error(`Type the text${which} first.`);
    if (given < 2 * values && (given || !(byId("without-values").checked || state.model.generates_values))) {
      throw new Error(`Fill in all ${2 * values} values${which}. Or leave them empty, and tick “Go on without values”.`);
    }
    if (filled(scores).length < judges.length) throw new Error(`Give each judge's score${which}.`);
    return { ...item, scores: Object.fromEntries(judges.map((judge, index) => [judge, Number(scores[index].value)])) };
  }
  return { node, read, focus: () => parts[0].focus() };
}

function audience() {
  const [by, crossed] = [byId("by").value, byId("crossed").value];
  return {
    by: (by && crossed && crossed !== by ? `${by}+${crossed}` : by) || null,
    missing_values: byId("without-values").checked ? "text" : "error",
  };
}

async function predict() {
  byId("status").textContent = "Predicting…";
  const done = await showPrediction(async () => {
    state.asked = null;
    const texts = state.wordings.slice(0, byId("compare").checked ? 2 : 1).map((one) => one.read());
    const seats = state.model.raters; // so that each group's interval is for as many people as stand beside it
    state.asked = texts;
    return prediction(state.model, await request("page/judge?nearest=true", { ...audience(), seats, texts }));
  });
  if (done === null) return;
  byId("status").textContent = done ? "The prediction is ready." : "";
  byId("status").classList.toggle("spoken", done);
  await askJury();
}

function askJury() {
  return showVerdict(async () => {
    const population = state.jurors.map((one) => one.read()).filter((member) => member.weight > 0);
    if (!population.length) return [];
    if (!state.asked) return [element("p", { className: "hint" }, "Predict for a text, and the verdict appears here.")];
    return verdict(state.model, await request("page/judge", { ...audience(), by: null, texts: state.asked, population }));
  });
}

function addJurors() {
  const weight = element("input", { type: "number", min: 0, max: 1000, step: 1, value: state.jurors.length ? 6 : 12 });
  const inputs = state.model.descriptors.map(({ is_number: isNumber, groups }) =>
    isNumber
      ? element("input", { type: "number", step: "any", placeholder: "Any" })
      : element("select", {}, new Option("Any", ""), ...groups.map((group) => new Option(group, group))),
  );
  const remove = element("button", { type: "button" }, "Remove");
  const node = element(
    "fieldset",
    { className: "jurors" },
    element("legend", { className: "spoken" }, "Jurors"),
    labelled("Seats", weight),
    ...inputs.map((input, index) => labelled(titled(state.model.descriptors[index].name), input)),
    remove,
  );
  const described = () => state.model.descriptors.map(({ name }, index) => [name, inputs[index].value || null]);
  const jurors = { read: () => ({ ...Object.fromEntries(described()), weight: Math.round(Number(weight.value)) }) };
  remove.addEventListener("click", () => {
    state.jurors.splice(state.jurors.indexOf(jurors), 1);
    node.remove();
    byId("add-jurors").focus();
    askJury();
  });
  node.addEventListener("input", askJury);
  state.jurors.push(jurors);
  byId("jurors").append(node);
  weight.focus();
  askJury();
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(new Error("The file can't be read. Choose it again."));
    reader.readAsDataURL(file);
  });
}

const mostFileBytes = () => 0.7 * state.model.limits.bytes; // it grows by a third on its way

async function scoreFile() {
  const [file] = byId("file").files;
  let texts = 0;
  byId("file-status").textContent = "Scoring…";
  const done = await showFile(async () => {
    if (file.size > mostFileBytes()) throw new Error("This file is too large for the page. Use the predict command.");
    const answer = await request("page/file", { ...audience(), name: file.name, content: await encoded(file) });
    texts = answer.texts;
    return fileResult(state.model, answer);
  });
  if (done !== null) byId("file-status").textContent = done ? `Scored ${counted(texts, "text")}.` : "";
}

function describe(model) {
  const raters = model.raters === null ? "" : `, with ${counted(model.raters, "rater")}`;
  byId("about").textContent = `The model ${model.model}, trained on ${model.dataset}${raters}`;
  byId("synthetic").hidden = !model.synthetic;
  for (const id of ["by", "crossed"]) byId(id).append(...model.descriptors.map(({ name }) => new Option(titled(name), name)));
  byId("by").selectedIndex = Math.min(1, model.descriptors.length);
  byId("grouping").hidden = byId("jury").hidden = !model.descriptors.length;
  byId("crossing").hidden = model.descriptors.length < 2;
  byId("needs-values").hidden = !model.values;
  byId("without-values").checked = model.values_optional;
  byId("values-help").textContent =
    "This model also reads values: short phrases for what matters to each side, such as “Freedom to joke” or “Respect " +
    "for others”. Type them above" +
    (model.generates_values
      ? ", or leave them empty, and the text is sent to a language model that writes them."
      : ". To have a language model write them, start the server with generate_values=true.");
  const values = ["safe", "unsafe"].flatMap((side) => Array.from({ length: model.values }, (_, n) => `${side}_${n + 1}`));
  const columns = [...(model.segments.length > 1 ? model.segments : ["text"]), ...values, ...model.judges];
  byId("file-help").textContent =
    `A CSV, Excel or JSON file with the column${columns.length > 1 ? "s" : ""} ${columns.join(", ")}, and optionally ` +
    `item_id. Up to ${counted(model.limits.texts, "text")} and ${mostFileBytes() / 1e6} MB. It is grouped as above.`;
}

function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

function comparing() {
  const on = byId("compare").checked;
  state.wordings[1].node.hidden = !on;
  byId("wordings").classList.toggle("two", on);
}

async function start() {
  try {
    state.model = await request("model");
  } catch (failure) {
    const tried = sessionStorage.getItem("token");
    sessionStorage.removeItem("token");
    byId("sign-in").hidden = failure.status !== 401 && !tried;
    if (byId("sign-in").hidden) byId("about").textContent = failure.message;
    byId("sign-in-error").textContent = tried ? "That token was not accepted." : "";
    byId("token").focus();
    return;
  }
  describe(state.model);
  state.wordings = ["A", "B"].map(wording);
  byId("wordings").append(...state.wordings.map((one) => one.node));
  comparing();
  byId("sign-in").hidden = true;
  byId("tool").hidden = false;
  state.wordings[0].focus();
}

onSubmit("sign-in", () => {
  sessionStorage.setItem("token", byId("token").value.trim());
  start();
});
onSubmit("ask", async () => {
  await predict();
  byId("result").scrollIntoView({ block: "nearest" });
});
onSubmit("score", scoreFile);
byId("ask").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    byId("ask").requestSubmit();
  }
});
byId("compare").addEventListener("change", comparing);
byId("add-jurors").addEventListener("click", addJurors);
for (const id of ["by", "crossed"]) byId(id).addEventListener("change", () => state.asked && predict());
start();
