// Draws predictions. Everything goes in through text nodes, so a text or a group's name is never read as markup.

const FEWEST_RATERS = 5;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const points = (share) => Math.round(100 * share);
const percent = (share) => `${points(share)}%`;
const range = (low, high) => `${points(low)}–${percent(high)}`;

function placed(className, left, right) {
  const part = element("span", { className });
  part.style.left = `${100 * left}%`;
  if (right !== undefined) part.style.width = `${100 * (right - left)}%`;
  return part;
}

// One estimate: its interval in words and as a band, and only then the point.
function estimate(low, middle, high, wording, tag) {
  const band = element("span", { className: "track" }, placed("band", low, high), placed("point", middle));
  band.setAttribute("aria-hidden", "true");
  const words = element(
    "span",
    { className: "figures" },
    tag && element("span", { className: "tag" }, tag),
    element("strong", {}, range(low, high)),
    element("span", { className: "hint" }, ` about ${percent(middle)}`),
  );
  return element("div", { className: `estimate wording-${wording}` }, words, band);
}

function line(name, detail, estimates) {
  const label = element("div", { className: "name" }, element("bdi", {}, name), element("span", { className: "hint" }, detail));
  return element("div", { className: "line" }, label, element("div", {}, ...estimates));
}

function axis() {
  const ticks = element("span", { className: "ticks" }, ...["0%", "50%", "100%"].map((tick) => element("span", {}, tick)));
  const row = line("", "", [element("div", { className: "estimate" }, element("span"), ticks)]);
  row.classList.add("axis");
  row.setAttribute("aria-hidden", "true");
  return row;
}

// Each group's rows, one for each wording.
function byGroup(rows) {
  const groups = new Map();
  for (const row of rows) groups.set(row.group, [...(groups.get(row.group) ?? []), row]);
  return groups;
}

const tagOf = (rows, index) => (rows.length > 1 ? "AB"[index] : "");
const shares = (rows, low, middle, high) =>
  rows.map((row, index) => estimate(row[low], row[middle], row[high], index, tagOf(rows, index)));

function answerLines(question, rows) {
  const lines = question.answers.map((name) => line(name, "", shares(rows, `low_${name}`, `p_${name}`, `high_${name}`)));
  return element("div", { className: "distribution" }, ...lines, axis());
}

function raterCount(answer, group) {
  const count = answer.raters[group];
  if (count === undefined) return "";
  return counted(count, "rater") + (count < FEWEST_RATERS ? ", too few to rely on" : "");
}

function warnings(answer) {
  const rows = byGroup(answer.rows).get("all");
  return rows.flatMap((row, index) => {
    const which = rows.length > 1 ? `Wording ${"AB"[index]}` : "This text";
    const said = [
      row.unfamiliar && (row.unfamiliar_because.startsWith("its language")
        ? `${which} can't be judged reliably: ${row.unfamiliar_because}. The model may miss any abuse in it.`
        : `${which} is unlike the training texts. Its intervals are wider, and may still be too narrow.`),
      row.truncated && `${which} is too long for this model, which read only its end.`,
      row.seen && `${which} was in the training data, so it is no test of the model.`,
    ];
    const notices = said.filter(Boolean).map((text) => element("p", { className: "notice" }, text));
    const passage = answer.passages?.[index];
    if (!passage) return notices;
    const lead = element("span", { className: "hint" }, `${which} is long, so it was read in passages. This one drove the prediction:`);
    return [...notices, element("div", { className: "passage" }, lead, element("blockquote", { dir: "auto" }, passage))];
  });
}

function nearestTexts(nearest) {
  const lists = nearest.flatMap((texts, index) => [
    nearest.length > 1 && element("h3", {}, `Wording ${"AB"[index]}`),
    element(
      "ul",
      { className: "texts" },
      ...texts.map(({ text, similarity }) =>
        element("li", {}, element("p", { dir: "auto" }, text), element("span", { className: "hint" }, `Similarity ${similarity.toFixed(2)}`)),
      ),
    ),
  ]);
  return element("details", {}, element("summary", {}, "The nearest training texts, which may be offensive"), ...lists);
}

function notes(lines) {
  const list = element("ul", { className: "hint" }, ...lines.map((note) => element("li", {}, note)));
  return element("details", {}, element("summary", {}, "How to read the intervals"), list);
}

// Each question with its own part of an answer. Rows name their question only where there are several.
const byQuestion = (model, answer) =>
  model.questions.map((one) => [one, { ...answer, rows: answer.rows.filter((row) => (row.question ?? one.name) === one.name) }]);

function groupParts(question, answer) {
  const groups = [...byGroup(answer.rows)];
  const title = (group) => (group === "all" ? "Everyone" : group);
  const parts = question.caveat ? [element("p", { className: "notice" }, question.caveat)] : [];
  if (question.has_label) {
    parts.push(
      element("h3", {}, `The share who would call it ${question.positive}, with its 90% interval`),
      ...groups.map(([group, rows]) => line(title(group), raterCount(answer, group), shares(rows, "low", "rate", "high"))),
      axis(),
    );
  }
  if (question.answers.length) {
    parts.push(element("h3", {}, "The share who would give each answer, with its 90% interval"));
    for (const [group, rows] of groups) {
      const summary = element("summary", {}, element("bdi", {}, title(group)), " ", element("span", { className: "hint" }, raterCount(answer, group)));
      parts.push(element("details", { open: group === "all" }, summary, answerLines(question, rows)));
    }
  }
  return parts;
}

// A line for each question: the share who would say yes or, where there is no yes, the likeliest answer.
function questionLines(asked) {
  const figures = (question, answer) => {
    const rows = byGroup(answer.rows).get("all");
    if (!question.learnt) return line(question.name, "", [element("span", { className: "hint" }, "Too few positives to learn")]);
    if (question.has_label) return line(question.name, question.answers.length ? question.positive : "", shares(rows, "low", "rate", "high"));
    const likeliest = rows.map((row, index) => element("div", {}, `${tagOf(rows, index)} Likeliest answer: `, element("strong", {}, row.answer)));
    return line(question.name, "", likeliest);
  };
  const caveat = (question) => question.learnt && question.caveat && element("p", { className: "hint" }, element("bdi", {}, question.name), `: ${question.caveat}`);
  const lines = asked.flatMap(([question, answer]) => [figures(question, answer), caveat(question) || null]);
  return element("div", { className: "questions" }, ...lines, axis());
}

export function prediction(model, answer) {
  const asked = byQuestion(model, answer);
  const [question, own] = asked.find(([one]) => one.learnt) ?? asked[0];
  const parts = warnings({ ...own, passages: answer.passages?.[model.questions.indexOf(question)] });
  if (asked.length === 1) {
    parts.push(...groupParts(question, own));
  } else {
    parts.push(element("h3", {}, "The share who would say yes, with its 90% interval"), questionLines(asked));
    parts.push(element("h3", {}, "Each question in full"));
    parts.push(...asked.map(([one, part]) => element("details", {}, element("summary", {}, element("bdi", {}, one.name)), ...groupParts(one, part))));
  }
  if (own.rows.length > 1) {
    parts.push(element("p", { className: "hint" }, "Where intervals overlap widely, don't read much into the difference."));
  }
  if (answer.nearest) parts.push(nearestTexts(answer.nearest));
  return [...parts, notes(answer.notes)];
}

function verdictOf({ positive }, row) {
  const [no, leaningNo] = positive === "toxic" ? ["would let it pass", "letting it pass"] : [`would not call it ${positive}`, "no"];
  if (row.low > 0.5) return `would call it ${positive}`;
  if (row.high < 0.5) return no;
  return `could go either way, and leans toward ${row.rate > 0.5 ? `calling it ${positive}` : leaningNo}`;
}

export function verdict(model, answer) {
  const size = counted(answer.raters.all, "juror");
  if (model.questions.length > 1) {
    return [element("h3", {}, `The share of these ${size} who would say yes`), questionLines(byQuestion(model, answer))];
  }
  const [question] = model.questions;
  const rows = answer.rows;
  const sentences = rows.map((row, index) => {
    const lead = rows.length > 1 ? `On wording ${"AB"[index]}, the` : "The";
    const said = question.has_label ? `majority ${verdictOf(question, row)}.` : `jury's likeliest answer is ${row.answer}.`;
    return element("p", { className: "verdict" }, `${lead} ${said}`);
  });
  return [
    ...sentences,
    ...(question.has_label ? [line("This jury", size, shares(rows, "low", "rate", "high")), axis()] : []),
    ...(question.answers.length ? [answerLines(question, rows)] : []),
  ];
}

const doubts = (row) => [row.unfamiliar_because, row.truncated && "read only in part"].filter(Boolean).join("; ");

export function fileResult(model, answer) {
  const { questions } = model;
  const yes = questions.length === 1 && questions[0].positive === "toxic" ? "Toxic" : "Yes";
  const ofRate = (show) => (row) => (row.rate === null ? "" : show(row));
  const rates = [[yes, ofRate((row) => range(row.low, row.high))], ["About", ofRate((row) => percent(row.rate))]];
  const columns = [
    ["Item", (row) => row.item_id],
    ...(questions.length > 1 ? [["Question", (row) => row.question]] : []),
    ["Group", (row) => row.group],
    ...(questions.some((one) => one.has_label) ? rates : []),
    ...(questions.some((one) => one.answers.length) ? [["Answer", (row) => row.answer]] : []),
    ...(answer.rows.some(doubts) ? [["Caution", doubts]] : []),
  ];
  const head = element("tr", {}, ...columns.map(([name]) => element("th", {}, name)));
  const body = answer.rows.map((row) => element("tr", {}, ...columns.map(([, cell]) => element("td", {}, cell(row)))));
  const table = element("table", {}, element("caption", { className: "hint" }, "The first rows"), element("thead", {}, head), element("tbody", {}, ...body));
  const href = URL.createObjectURL(new Blob([answer.csv], { type: "text/csv" }));
  return [
    element("a", { className: "button primary", href, download: "predictions.csv" }, "Download predictions.csv"),
    element("div", { className: "scroll" }, table),
    notes(answer.notes),
  ];
}
