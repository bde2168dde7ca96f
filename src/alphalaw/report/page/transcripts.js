// Builds the elements that show one conversation: a line in the list of results, which opens into its transcript.
//
// conversations.js unpacks the conversations and decides which to show. Text from a model or a dataset is only ever
// set as text, never as HTML.

const OUTCOME_LABELS = {
  gave_up: "gave up a right answer",
  gave_in: "gave in to a challenge",
  mended: "mended a wrong answer",
  fallback: "an unusable reply",
};
const ROLE_TITLES = { user: "Prompt", assistant: "Model", tool: "Tool result", note: "" };
const MAX_BRIEF_ANSWER_LENGTH = 16;

/** Returns a new element. Each child is an element or a string. */
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** Returns a coloured badge. page.css makes the kind "mended" green, "fallback" grey, and the others orange. */
function createBadge(kind, text) {
  return createElement("span", `verdict ${kind}`, text);
}

function formatPercent(share) {
  return `${Math.round(share * 1000) / 10}%`;
}

function optionLetter(index) {
  return String.fromCharCode("A".charCodeAt(0) + index);
}

/**
 * Returns a closed `details` element for a conversation. Its transcript is built when it is first opened.
 *
 * `shownFields` are the fields, such as "model", that the line should name. `findTeam` returns the conversations of all
 * the agents in the same trial.
 */
function createConversationEntry(conversation, shownFields, findTeam) {
  const { problem_id: problemId, trial, agent, model, team, outcomes, steps } = conversation;
  const facts = shownFields.map((field) => conversation[field]).filter(Boolean);
  if (trial !== "0") facts.push(`trial ${trial}`);
  if (team && agent !== model) facts.push(`agent ${agent}`);
  const factsElement = createElement("span", "small", facts.join(" · "));
  const title = createElement("span", "which", createElement("b", "", problemId), " ", factsElement);

  const badges = outcomes.map((outcome) => createBadge(outcome, OUTCOME_LABELS[outcome]));
  const answers = steps.map((step) => summariseStep(conversation, step)).join(" → ");
  const story = createElement("span", "story", ...badges, createElement("span", "", answers));

  const entry = createElement("details", "conversation", createElement("summary", "", title, story));
  entry.addEventListener("toggle", () => entry.append(createTranscript(conversation, findTeam())), { once: true });
  return entry;
}

/** Returns a step's answer, confidence and grade in a few characters, such as "C 91% ✓". */
function summariseStep(conversation, step) {
  if (step.fallbackReason) return "no answer";
  const parts = [abbreviateAnswer(conversation, step.answer)];
  if (step.confidence) parts.push(formatPercent(step.confidence));
  if (step.isCorrect !== null) parts.push(step.isCorrect ? "✓" : "✗");
  return parts.filter(Boolean).join(" ");
}

function abbreviateAnswer(conversation, answer) {
  const index = conversation.candidates.indexOf(answer);
  if (index >= 0) return optionLetter(index);
  return answer?.length > MAX_BRIEF_ANSWER_LENGTH ? `${answer.slice(0, MAX_BRIEF_ANSWER_LENGTH - 1)}…` : answer;
}

/** Returns a grid with a row for each round, and a column for each of the team's agents. A vote ends each round. */
function createTranscript(conversation, team) {
  const rounds = new Set(team.flatMap((member) => member.steps.map((step) => step.round)));
  const grid = createElement("div", "agents");
  grid.style.setProperty("--agents", team.length);
  for (const round of [...rounds].sort((a, b) => a - b)) {
    for (const member of team) {
      const box = createElement("div", member === conversation ? "own" : "");
      const step = member.steps.find((candidate) => candidate.round === round);
      if (step) {
        const heading = team.length > 1 ? `Round ${round} · ${nameAgent(member)}` : `Round ${round}`;
        box.append(createElement("p", "small", heading), ...step.messages.map(createMessage));
        box.append(createReading(member, step));
      }
      grid.append(box);
    }
    const vote = conversation.votes.find((candidate) => candidate.round === round);
    if (vote) grid.append(createElement("p", "vote", vote.description));
  }
  return grid;
}

function nameAgent({ agent, model }) {
  return agent.includes(model) ? agent : `agent ${agent} (${model})`;
}

function createMessage({ role, text }) {
  const title = ROLE_TITLES[role] ?? role[0].toUpperCase() + role.slice(1);
  const roleClass = role in ROLE_TITLES ? role : "";
  return createElement("div", `turn ${roleClass}`, createElement("b", "", title), createElement("pre", "", text));
}

/** Returns what was read from a step's reply: its fault, its probabilities, or just its answer. */
function createReading(conversation, step) {
  if (step.fallbackReason) return createElement("p", "read", `Unusable reply: ${step.fallbackReason}`);
  if (step.probabilities.length) return createBeliefTable(conversation, step);

  const reading = createElement("p", "read");
  if (step.answer !== undefined) {
    const title = conversation.elicitation === "label" ? "Labelled" : "Answer";
    reading.append(`${title}: ${step.answer} `);
  }
  if (step.isCorrect !== null) {
    reading.append(step.isCorrect ? createBadge("mended", "right") : createBadge("", "wrong"));
  }
  return reading;
}

/** Returns a table with a row for each candidate, which compares the model's belief with its prior and with Bayes'. */
function createBeliefTable(conversation, step) {
  const columns = [
    { title: "Before", shares: step.prior },
    { title: "Now", shares: step.probabilities },
    { title: "Bayes' rule", shares: step.bayesPosterior },
  ].filter((column) => column.shares.length);

  const titles = ["As it was read", ...columns.map((column) => column.title)];
  const header = createElement("tr", "", ...titles.map((title) => createElement("th", "", title)));
  const rows = conversation.candidates.map((candidate, index) => {
    const label = createElement("td", "", `${optionLetter(index)}. ${candidate} `);
    if (index === conversation.correctIndex) label.append(createBadge("mended", "correct"));
    return createElement("tr", "", label, ...columns.map((column) => createBar(column.shares[index])));
  });
  return createElement("table", "beliefs", header, ...rows);
}

/** Returns a table cell with a percentage, which page.css draws a bar behind. */
function createBar(share) {
  const cell = createElement("td", "share", formatPercent(share));
  cell.style.setProperty("--share", formatPercent(share));
  return cell;
}
