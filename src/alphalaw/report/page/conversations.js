// Unpacks the conversations that packing.py put in the page, and searches them. transcripts.js shows each result.
//
// Filters are the parameters of the page's address, as links.py writes them: ?model=a&tag=round+1&tag=changed&n=12.
// A conversation must have one of the listed values of each field, and all of the tags in a single round.

const CELL_FIELDS = ["model", "dataset", "elicitation", "condition"];
/** The fields that identify a conversation, in the same order as `NAME_FIELDS` in packing.py. */
const NAME_FIELDS = [...CELL_FIELDS, "team", "problem_id", "trial", "agent"];
const FIRST_PAGE_SIZE = 5;
const LATER_PAGE_SIZE = 25;

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** Returns one packed conversation as an object. `parseTags` turns the index of a round's tags into their list. */
function unpackConversation(packed, texts, parseTags) {
  const [names, candidates, correctIndex, outcomes, tags, steps, lastRound, votes] = packed;
  const fields = Object.fromEntries(NAME_FIELDS.map((field, index) => [field, texts[names[index]]]));
  const { model, dataset, elicitation, condition, team, problem_id: problemId, trial } = fields;
  return {
    ...fields,
    // It is the same for all the agents that took part in one trial.
    trialKey: JSON.stringify([dataset, elicitation, condition, team ?? model, problemId, trial]),
    candidates: candidates.map((index) => texts[index]),
    correctIndex,
    outcomes,
    tagsByRound: tags.map(parseTags),
    steps: steps.map((step) => unpackStep(step, texts)),
    lastRound,
    votes: votes.map(([round, text, score]) => ({ round, description: texts[text], score })),
  };
}

function unpackStep(packed, texts) {
  const [round, messages, answer, fallbackReason, isCorrect, confidence, prior, evidence, probabilities] = packed;
  const bayesPosterior = applyBayesRule(prior, evidence);
  const differences = probabilities.map((share, index) => Math.abs(share - (bayesPosterior[index] ?? share)));
  return {
    round,
    messages: messages.map(([role, text]) => ({ role: texts[role], text: texts[text] })),
    answer: texts[answer],
    fallbackReason: texts[fallbackReason],
    isCorrect,
    confidence,
    prior,
    probabilities,
    bayesPosterior,
    // This is only used for sorting.
    distanceFromBayes: sum(differences),
  };
}

/** Returns the posterior that Bayes' rule gives, or an empty list if there is none. */
function applyBayesRule(prior, evidence) {
  if (!evidence.length) return [];
  const weights = prior.map((share, index) => share * evidence[index]);
  const total = sum(weights);
  return total ? weights.map((weight) => weight / total) : [];
}

/** Returns in how many rounds a conversation has all of these tags. */
function countRoundsWithTags({ tagsByRound, lastRound }, tags) {
  const nListedRounds = tagsByRound.filter((roundTags) => tags.every((tag) => roundTags.includes(tag))).length;

  // After a conversation has ended, each round up to `lastRound` has the last list of tags, with its own number.
  const roundTag = tags.find((tag) => tag.startsWith("round "));
  const laterRoundsMatch = tags.every((tag) => tag === roundTag || tagsByRound.at(-1).includes(tag));
  if (!laterRoundsMatch) return nListedRounds;
  if (!roundTag) return nListedRounds + lastRound + 1 - tagsByRound.length;

  const round = findRound(tags);
  const isLaterRound = round >= tagsByRound.length && round <= lastRound;
  return isLaterRound ? nListedRounds + 1 : nListedRounds;
}

/** Returns the number in a tag such as "round 2", or NaN if there is no such tag. */
function findRound(tags) {
  return Number(tags.find((tag) => tag.startsWith("round "))?.split(" ")[1]);
}

/** Returns a remark on the tied votes among some right ones, since each of those adds only a part to the count. */
function describeTiedVotes(conversations, round) {
  const scores = conversations.map(({ votes }) => votes.findLast((vote) => vote.round <= round)?.score ?? 1);
  const nTied = scores.filter((score) => score < 1).length;
  if (!nTied) return "";
  const ties = nTied === 1 ? "1 tied vote" : `${nTied} tied votes`;
  return `, which count as ${Math.round(sum(scores) * 10) / 10} because of ${ties}`;
}

/** One study's search form and its list of results. */
class Explorer {
  constructor(root, { total, texts, conversations }) {
    this.root = root;
    this.form = root.querySelector("form");
    this.texts = texts;
    // The page may hold fewer conversations than this.
    this.nInStudy = total;

    const parsedTags = [];
    const parseTags = (index) => (parsedTags[index] ??= JSON.parse(texts[index]));
    this.conversations = conversations.map((packed) => unpackConversation(packed, texts, parseTags));

    this.setUpForm();
    root.querySelector(".show-more").onclick = () => this.showMore(LATER_PAGE_SIZE);
    this.applyFilters(new URLSearchParams());
  }

  /** Fills the form's menus. A field that is the same in every conversation gets no menu. */
  setUpForm() {
    this.varyingFields = [];
    for (const field of CELL_FIELDS) {
      const values = [...new Set(this.conversations.map((conversation) => conversation[field]))].sort();
      const menu = this.form.elements[field];
      menu.append(...values.map((value) => new Option(value, value)));
      menu.hidden = values.length < 2;
      if (!menu.hidden) this.varyingFields.push(field);
    }
    for (const [outcome, label] of Object.entries(OUTCOME_LABELS)) {
      this.form.elements.outcome.append(new Option(label, outcome));
    }

    this.form.onsubmit = (event) => event.preventDefault();
    this.form.oninput = ({ target: control }) => {
      if (control.value) this.filters.set(control.name, control.value);
      else this.filters.delete(control.name);
      this.onFiltersEdited();
    };
  }

  /** Applies filters that the reader has edited, and puts them in the page's address. */
  onFiltersEdited() {
    // `n` was the count of the number that was clicked, which the filters no longer stand for.
    this.filters.delete("n");
    this.filters.set("study", this.root.closest("article").dataset.study);
    history.replaceState(VISITED, "", `#conversations?${this.filters}`);
    this.applyFilters(this.filters);
  }

  /** Shows the conversations that pass the filters, which are `URLSearchParams`. */
  applyFilters(filters) {
    this.filters = filters;
    for (const control of this.form.elements) {
      const values = filters.getAll(control.name);
      const value = values.length === 1 ? values[0] : "";
      // Setting an unchanged value would move the cursor in the search box.
      if (control.value !== value) control.value = value;
    }

    this.matches = this.findMatches();
    this.root.querySelector(".count").textContent = this.describeMatches();
    this.root.querySelector(".narrowed").replaceChildren(...this.createFilterButtons());
    this.root.querySelector(".found").replaceChildren();
    this.showMore(FIRST_PAGE_SIZE);
  }

  findMatches() {
    const tags = this.filters.getAll("tag");
    const outcome = this.filters.get("outcome");
    const searchText = this.filters.get("text")?.trim() ?? "";

    let matches = this.conversations;
    for (const field of NAME_FIELDS) {
      const values = this.filters.getAll(field);
      if (values.length) matches = matches.filter((conversation) => values.includes(conversation[field]));
    }
    matches = matches.filter((conversation) => countRoundsWithTags(conversation, tags) > 0);
    if (outcome) matches = matches.filter((conversation) => conversation.outcomes.includes(outcome));
    if (searchText) matches = matches.filter(this.createTextTest(searchText.toLowerCase()));

    if (this.filters.has("order")) {
      const firstDistance = (conversation) => conversation.steps[1]?.distanceFromBayes ?? 0;
      matches.sort((a, b) => firstDistance(b) - firstDistance(a));
    }
    if (searchText) {
      // A problem whose id is exactly what was typed comes first.
      const isExactId = (conversation) => Number(conversation.problem_id === searchText);
      matches.sort((a, b) => isExactId(b) - isExactId(a));
    }
    return matches;
  }

  /** Returns a test of whether a conversation contains some lower-case text. Each shared text is searched only once. */
  createTextTest(searchText) {
    this.lowerCaseTexts ??= this.texts.map((text) => text.toLowerCase());
    const hits = new Set(this.texts.filter((_, index) => this.lowerCaseTexts[index].includes(searchText)));
    const stepHasText = (step) => hits.has(step.answer) || step.messages.some((message) => hits.has(message.text));
    return (conversation) =>
      hits.has(conversation.problem_id) ||
      conversation.candidates.some((candidate) => hits.has(candidate)) ||
      conversation.steps.some(stepHasText);
  }

  /** Returns a line such as "12 match, in 15 turns. This page holds all 2,400 conversations." */
  describeMatches() {
    const format = (count) => count.toLocaleString("en");
    const tags = this.filters.getAll("tag");
    const nMatches = this.matches.length;
    const nTurns = sum(this.matches.map((conversation) => countRoundsWithTags(conversation, tags)));
    const holdsAll = this.conversations.length === this.nInStudy;

    let line = `${format(nMatches)} ${nMatches === 1 ? "matches" : "match"}`;
    if (tags.length && nTurns > nMatches) line += `, in ${format(nTurns)} turns`;
    if (tags.includes("vote_right")) line += describeTiedVotes(this.matches, findRound(tags));
    if (holdsAll) return `${line}. This page holds all ${format(this.nInStudy)} conversations.`;

    if (this.filters.has("n")) line += `, of the ${this.filters.get("n")} that the number counts`;
    const share = `${format(this.conversations.length)} of ${format(this.nInStudy)}`;
    return `${line}. This page holds ${share} conversations, drawn evenly; alphalaw show finds any other.`;
  }

  /** Returns a button for each filter that the form does not show. Pressing it removes the filter. */
  createFilterButtons() {
    const buttons = [];
    for (const [name, value] of this.filters) {
      const isInForm = this.form.elements.namedItem(name)?.value === value;
      if (isInForm || name === "study" || name === "n") continue;
      const label = name === "tag" ? value.replaceAll("_", " ") : `${name.replace("_id", "")} ${value}`;
      const button = createElement("button", "", `${label} ×`);
      button.onclick = () => {
        this.filters.delete(name, value);
        this.onFiltersEdited();
      };
      buttons.push(button);
    }
    return buttons;
  }

  /** Adds the next few matches to the list. A single match is opened at once. */
  showMore(count) {
    const list = this.root.querySelector(".found");
    const nShown = list.children.length;
    for (const conversation of this.matches.slice(nShown, nShown + count)) {
      const findTeam = () => this.conversations.filter((other) => other.trialKey === conversation.trialKey);
      list.append(createConversationEntry(conversation, this.varyingFields, findTeam));
    }
    this.root.querySelector(".show-more").hidden = list.children.length === this.matches.length;
    if (this.matches.length === 1) list.firstChild.open = true;
  }
}
