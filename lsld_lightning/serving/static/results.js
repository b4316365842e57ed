// Draws predictions.

import { element, hint, notice } from "./dom.js";
import { answerMeaning, bestGuess, counted, groupName, percent, points, questionInWords, quoted, range, spaced, titled } from "./words.js";

const FEWEST_RATERS = 5;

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
  const lines = question.answers.map((name, index) => line(`Answer ${quoted(spaced(name))}`, answerMeaning(question, index), shares(rows, `low_${name}`, `p_${name}`, `high_${name}`)));
  return element("div", { className: "distribution" }, ...lines, axis());
}

function raterCount(answer, group) {
  const count = answer.raters[group];
  if (count === undefined) return "";
  return counted(count, "rater") + (count < FEWEST_RATERS ? ", too few to rely on" : "");
}

export function intervalInWords(model, seats) {
  return model.interval === "share"
    ? `Nine times in ten, the share among ${counted(seats, "rater")} is expected to fall in the interval.`
    : "The interval spans the middle 90% of single raters' chances of saying yes. It shows how they differ, and not how sure the model is.";
}

function legend(model, seats) {
  const sample = element("span", { className: "track sample wording-0" }, placed("band", 0.2, 0.8), placed("point", 0.55));
  const ofAnswers = model.interval !== "share" && model.questions.some((one) => one.answers.length);
  const parts = [
    "The mark is the predicted share, and the band is its interval.",
    model.questions.some((one) => one.has_label) || model.interval === "share" ? intervalInWords(model, seats) : "",
    ofAnswers ? `A single answer's interval is expected to hold its share among ${counted(seats, "rater")}, nine times in ten.` : "",
  ];
  return element("p", { className: "hint legend" }, sample, parts.join(" "));
}

// Each text that the result is for, with the passage that drove its prediction, and what to beware of.
function subjects(answer, texts) {
  return byGroup(answer.rows).get("all").flatMap((row, index) => {
    const which = texts.length > 1 ? `Wording ${"AB"[index]}` : "This text";
    const text = [...texts[index].segments.at(-1)]; // a passage's place counts code points
    const [start, end] = [row.passage_start ?? 0, row.passage_end ?? text.length];
    const passage = end - start < [...text.join("").trim()].length && text.slice(start, end).join("");
    const parts = passage ? [text.slice(0, start).join(""), element("mark", {}, passage), text.slice(end).join("")] : [text.join("")];
    const said = [
      row.unfamiliar && (row.unfamiliar_because.startsWith("its language")
        ? `${which} can't be judged reliably: in all or part of it, ${row.unfamiliar_because.replace("its language", "the language")}. The model may miss any abuse there.`
        : `${which} is unlike the training texts. Its intervals are wider, and may still be too narrow.`),
      row.truncated && `${which} is too long for this model, which read only its end.`,
      row.seen && `${which} was in the training data, so it is no test of the model.`,
      texts[index].lacksValues && `${which} was read without values, which is less accurate.`,
    ];
    const lead = (words) => element("span", { className: "hint" }, words);
    return [
      element("div", { className: `subject wording-${index}` }, lead(texts.length > 1 ? `${which}:` : "For the text:"), element("blockquote", { dir: "auto" }, ...parts)),
      ...(passage ? [element("div", { className: "passage" }, lead("It is long, so it was read in passages. The marked one drove the prediction:"), element("blockquote", { dir: "auto" }, passage))] : []),
      ...said.filter(Boolean).map(notice),
    ];
  });
}

function differenceInWords(question, { answer, change, low, high }) {
  const size = Math.abs(points(change));
  const who = answer === null ? `call it ${question.positive}` : `answer ${quoted(spaced(answer))}, which moves most,`;
  const signed = (share) => `${points(share) < 0 ? "−" : "+"}${Math.abs(points(share))}`;
  const moves = size ? `${counted(size, "point")} ${change > 0 ? "higher" : "lower"}` : "about the same";
  const sure = low > 0 || high < 0 ? "The model is fairly sure of that direction." : "That includes 0, so the model can't be sure of the direction.";
  return element("p", { className: "difference" }, `The share who would ${who} is ${moves} for wording B${size ? " than" : " as"} for A. The 90% interval for the difference is ${signed(low)} to ${signed(high)} points. ${sure}`);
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

// Each question with its own part of an answer. Rows name their question only where there are several.
const byQuestion = (model, answer) =>
  model.questions.map((one) => [one, { ...answer, rows: answer.rows.filter((row) => (row.question ?? one.name) === one.name) }]);

function groupParts(model, question, answer) {
  const groups = [...byGroup(answer.rows)];
  const title = (group) => groupName(model, answer.by, group);
  const parts = question.caveat ? [notice(question.caveat)] : [];
  if (question.answers.length) parts.push(element("p", {}, questionInWords(question)));
  if (question.learnt && answer.differences[question.name]) parts.push(differenceInWords(question, answer.differences[question.name]));
  if (question.has_label) {
    parts.push(
      element("h3", {}, `The share who would call it ${question.positive}`),
      ...groups.map(([group, rows]) => line(title(group), raterCount(answer, group), shares(rows, "low", "rate", "high"))),
      axis(),
    );
  }
  if (question.answers.length) {
    parts.push(element("h3", {}, "The share who would give each answer"));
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
    if (!question.learnt) return line(spaced(question.name), "", [element("span", { className: "hint" }, "Too few positives to learn")]);
    if (question.has_label) return line(spaced(question.name), question.answers.length ? question.positive : "", shares(rows, "low", "rate", "high"));
    const likeliest = rows.map((row, index) => element("div", {}, `${tagOf(rows, index)} ${titled(bestGuess(question))} answer: `, element("strong", {}, row.answer)));
    return line(spaced(question.name), question.ordered ? `from ${question.answers[0]} to ${question.answers.at(-1)}` : "", likeliest);
  };
  const caveat = (question) => question.learnt && question.caveat && element("p", { className: "notice" }, element("bdi", {}, spaced(question.name)), `: ${question.caveat}`);
  const lines = asked.flatMap(([question, answer]) => [figures(question, answer), caveat(question) || null]);
  return element("div", { className: "questions" }, ...lines, axis());
}

// `answer.by` has the descriptors that it is grouped by.
export function prediction(model, answer, texts) {
  const asked = byQuestion(model, answer);
  const [question, own] = asked.find(([one]) => one.learnt) ?? asked[0];
  const parts = [...subjects(own, texts), legend(model, answer.seats)];
  if (asked.length === 1) {
    parts.push(...groupParts(model, question, own));
  } else {
    parts.push(element("h3", {}, "The share who would say yes"), questionLines(asked));
    parts.push(element("h3", {}, "Each question in full"));
    parts.push(...asked.map(([one, part]) => element("details", {}, element("summary", {}, element("bdi", {}, spaced(one.name))), ...groupParts(model, one, part))));
  }
  if (answer.by.length) {
    parts.push(hint("A group's interval is for as many people as it had raters. Where groups' intervals overlap widely, don't read much into the difference."));
  }
  return answer.nearest ? [...parts, nearestTexts(answer.nearest)] : parts;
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
    return [...answer.warnings.map(notice), element("h3", {}, `The share of this jury (${size}) who would say yes`), questionLines(byQuestion(model, answer))];
  }
  const [question] = model.questions;
  const rows = answer.rows;
  const sentences = rows.map((row, index) => {
    const lead = rows.length > 1 ? `On wording ${"AB"[index]}, the` : "The";
    const said = question.has_label ? `majority ${verdictOf(question, row)}.` : `jury's ${bestGuess(question)} answer is ${quoted(spaced(row.answer))}.`;
    return element("p", { className: "verdict" }, `${lead} ${said}`);
  });
  return [
    ...answer.warnings.map(notice),
    ...sentences,
    ...(question.has_label ? [line("This jury", size, shares(rows, "low", "rate", "high")), axis()] : []),
    ...(question.answers.length ? [hint(questionInWords(question)), answerLines(question, rows)] : []),
  ];
}
