// Searching and reading the conversations that transcripts.py packed. Text is only ever set as text.
const CELL = ["model", "dataset", "elicitation", "condition"];
const NAMES = [...CELL, "team", "problem_id", "trial", "agent"];
const OUTCOMES = { gave_up: "gave up a right answer", mended: "mended a wrong answer", fallback: "an unusable reply" };
const ROLES = { user: "Prompt", assistant: "Model", tool: "Tool result", note: "" };
const [FIRST_PAGE, NEXT_PAGES] = [5, 25];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const percent = (share) => `${Math.round(share * 1000) / 10}%`;
const letter = (index) => String.fromCharCode(65 + index);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const chip = (code, text) => element("span", `verdict ${code}`, text);

function unpack([names, candidates, correct, outcomes, tags, steps, lastRound], texts, tagsOf) {
  const conversation = Object.fromEntries(NAMES.map((name, place) => [name, texts[names[place]]]));
  const unpackStep = ([round, messages, answer, fallback, isRight, confidence, prior, evidence, probabilities]) => {
    const weights = evidence.length ? prior.map((belief, index) => belief * evidence[index]) : [];
    const bayes = sum(weights) ? weights.map((weight) => weight / sum(weights)) : [];
    const distance = sum(probabilities.map((belief, index) => Math.abs(belief - (bayes[index] ?? belief))));
    return { round, messages, answer: texts[answer], fallback: texts[fallback], isRight, confidence, prior, bayes, probabilities, distance };
  };
  const { dataset, elicitation, condition, team, model, problem_id, trial } = conversation;
  const group = JSON.stringify([dataset, elicitation, condition, team ?? model, problem_id, trial]);
  return { ...conversation, group, candidates, correct, outcomes, tags: tags.map(tagsOf), steps: steps.map(unpackStep), lastRound };
}

/** In how many rounds a conversation has all these tags. Its last list of tags also stands for every later round. */
function countRounds({ tags: listed, lastRound }, tags) {
  const nListed = listed.filter((round) => tags.every((tag) => round.includes(tag))).length;
  const roundTag = tags.find((tag) => tag.startsWith("round "));
  if (!tags.every((tag) => tag === roundTag || listed.at(-1).includes(tag))) return nListed;
  if (!roundTag) return nListed + lastRound + 1 - listed.length;
  const round = Number(roundTag.split(" ")[1]);
  return nListed + (round >= listed.length && round <= lastRound ? 1 : 0);
}

class Explorer {
  constructor(root, { total, texts, held }) {
    Object.assign(this, { root, total, texts, form: root.querySelector("form") });
    const parsed = [];
    this.held = held.map((each) => unpack(each, texts, (at) => (parsed[at] ??= JSON.parse(texts[at]))));
    this.varying = CELL.filter((name) => {
      const values = [...new Set(this.held.map((each) => each[name]))].sort();
      this.form.elements[name].append(...values.map((value) => new Option(value, value)));
      return !(this.form.elements[name].hidden = values.length < 2);
    });
    this.form.elements.outcome.append(...Object.entries(OUTCOMES).map(([code, label]) => new Option(label, code)));
    this.form.oninput = ({ target }) => this.change((filters) => (target.value ? filters.set(target.name, target.value) : filters.delete(target.name)));
    this.form.onsubmit = (event) => event.preventDefault();
    root.querySelector(".show-more").onclick = () => this.list(NEXT_PAGES);
    this.filter(new URLSearchParams());
  }

  /** The address follows the filters. They then no longer are those of the number that was clicked. */
  change(edit) {
    edit(this.filters);
    this.filters.delete("n");
    this.filters.set("study", this.root.closest("article").dataset.study);
    history.replaceState("visited", "", `#conversations?${this.filters}`);
    this.filter(this.filters);
  }

  /** A conversation needs one of the values of each name, and all the tags in one round. */
  filter(filters) {
    this.filters = filters;
    for (const field of this.form.elements) {
      const value = filters.getAll(field.name).length === 1 ? filters.get(field.name) : "";
      if (field.value !== value) field.value = value;
    }
    const [tags, outcome, text] = [filters.getAll("tag"), filters.get("outcome"), filters.get("text")?.trim() ?? ""];
    const wanted = NAMES.map((name) => [name, filters.getAll(name)]).filter(([, values]) => values.length);
    const hasTags = (each) => countRounds(each, tags) > 0;
    const hasText = this.textTest(text.toLowerCase());
    this.found = this.held.filter(
      (each) => wanted.every(([name, values]) => values.includes(each[name])) && hasTags(each) && (!outcome || each.outcomes.includes(outcome)) && hasText(each),
    );
    if (filters.has("order")) this.found.sort((a, b) => (b.steps[1]?.distance ?? 0) - (a.steps[1]?.distance ?? 0));
    // A problem whose id is exactly what was typed comes first.
    if (text) this.found.sort((a, b) => (b.problem_id === text) - (a.problem_id === text));
    const loose = [...filters].filter(([name, value]) => !["study", "n"].includes(name) && this.form.elements.namedItem(name)?.value !== value);
    this.root.querySelector(".count").textContent = this.count(tags);
    this.root.querySelector(".narrowed").replaceChildren(...loose.map(([name, value]) => this.remover(name, value)));
    this.root.querySelector(".found").replaceChildren();
    this.list(FIRST_PAGE);
  }

  textTest(needle) {
    if (!needle) return () => true;
    this.lowered ??= this.texts.map((text) => text.toLowerCase());
    const has = this.lowered.map((text) => text.includes(needle));
    const inStep = (step) => step.answer?.toLowerCase().includes(needle) || step.messages.some(([, text]) => has[text]);
    return (each) => each.problem_id.toLowerCase().includes(needle) || each.candidates.some((text) => has[text]) || each.steps.some(inStep);
  }

  count(tags) {
    const inRounds = sum(this.found.map((each) => countRounds(each, tags)));
    const [found, turns, held, total] = [this.found.length, inRounds, this.held.length, this.total].map((n) => n.toLocaleString("en"));
    const isWhole = this.held.length === this.total;
    const several = tags.length && inRounds > this.found.length ? `, in ${turns} turns` : "";
    const ofAll = this.filters.has("n") && !isWhole ? `, of the ${this.filters.get("n")} that the number counts` : "";
    const holds = isWhole ? `all ${total} conversations.` : `${held} of ${total} conversations, drawn evenly; alphalaw show finds any other.`;
    return `${found} ${this.found.length === 1 ? "matches" : "match"}${several}${ofAll}. This page holds ${holds}`;
  }

  /** A filter that the form has no field for is a button that removes it. */
  remover(name, value) {
    const button = element("button", "", `${name === "tag" ? value.replaceAll("_", " ") : `${name.replace("_id", "")} ${value}`} ×`);
    button.onclick = () => this.change((filters) => filters.delete(name, value));
    return button;
  }

  list(more) {
    const list = this.root.querySelector(".found");
    list.append(...this.found.slice(list.children.length, list.children.length + more).map((each) => this.entry(each)));
    this.root.querySelector(".show-more").hidden = list.children.length === this.found.length;
    if (this.found.length === 1) list.firstChild.open = true;
  }

  entry(conversation) {
    const { problem_id, trial, agent, model, team, outcomes } = conversation;
    const about = [...this.varying.map((name) => conversation[name]), trial !== "0" && `trial ${trial}`, team && agent !== model && `agent ${agent}`];
    const story = conversation.steps.map((step) => this.brief(conversation, step)).join(" → ");
    const summary = element(
      "summary",
      "",
      element("span", "which", element("b", "", problem_id), " ", element("span", "small", about.filter(Boolean).join(" · "))),
      element("span", "story", ...outcomes.map((code) => chip(code, OUTCOMES[code])), element("span", "", story)),
    );
    const details = element("details", "conversation", summary);
    details.addEventListener("toggle", () => details.append(this.transcript(conversation)), { once: true });
    return details;
  }

  /** Such as "C 91% ✓". */
  brief({ candidates }, { answer, confidence, isRight, fallback }) {
    const place = candidates.findIndex((text) => this.texts[text] === answer);
    const named = place >= 0 ? letter(place) : answer?.length > 16 ? `${answer.slice(0, 15)}…` : answer;
    return fallback ? "no answer" : [named, confidence && percent(confidence), isRight !== null && (isRight ? "✓" : "✗")].filter(Boolean).join(" ");
  }

  /** A row for each round, with a team's agents side by side. */
  transcript(conversation) {
    const agents = this.held.filter((each) => each.group === conversation.group);
    const rounds = [...new Set(agents.flatMap((each) => each.steps.map((step) => step.round)))].sort((a, b) => a - b);
    const cell = (each, round) => {
      const step = each.steps.find((step) => step.round === round);
      const who = each.agent.includes(each.model) ? each.agent : `agent ${each.agent} (${each.model})`;
      const title = element("p", "small", `Round ${round}${agents[1] ? ` · ${who}` : ""}`);
      return element("div", each === conversation ? "own" : "", ...(step ? [title, ...this.messages(step), this.reading(each, step)] : []));
    };
    const grid = element("div", "agents", ...rounds.flatMap((round) => agents.map((each) => cell(each, round))));
    grid.style.setProperty("--agents", agents.length);
    return grid;
  }

  messages(step) {
    return step.messages.map(([role, text]) => {
      const name = this.texts[role];
      const title = ROLES[name] ?? name[0].toUpperCase() + name.slice(1);
      return element("div", `turn ${name in ROLES ? name : ""}`, element("b", "", title), element("pre", "", this.texts[text]));
    });
  }

  reading({ candidates, correct }, step) {
    if (step.fallback) return element("p", "read", `Unusable reply: ${step.fallback}`);
    const grade = step.isRight === null ? "" : step.isRight ? chip("mended", "right") : chip("", "wrong");
    const read = element("p", "read", step.answer === undefined ? "" : `Answer: ${step.answer} `, grade);
    if (!step.probabilities.length) return read;
    const columns = Object.entries({ Before: step.prior, Now: step.probabilities, "Bayes' rule": step.bayes }).filter(([, values]) => values.length);
    const bar = (share) => {
      const cell = element("td", "share", percent(share));
      cell.style.setProperty("--share", percent(share));
      return cell;
    };
    const rows = candidates.map((text, index) => {
      const label = element("td", "", `${letter(index)}. ${this.texts[text]} `, index === correct ? chip("mended", "correct") : "");
      return element("tr", "", label, ...columns.map(([, values]) => bar(values[index])));
    });
    const header = element("tr", "", ...["As it was read", ...columns.map(([name]) => name)].map((name) => element("th", "", name)));
    return element("table", "beliefs", header, ...rows);
  }
}
