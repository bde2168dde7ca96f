"""The phrasings that the built-in conditions use. The texts in one list mean the same, in different words.

They differ in tone, order, length and the kind of source, so that no result depends on one way of asking. Wording n
takes the nth text of each list, and a shorter list starts over. Stored studies have locked these texts, so an edit
would stop those studies from being continued.
"""

QUESTIONS = [
    "{question}\n\n{options}",
    "Question: {question}\n{options}",
    "Please answer this question.\n\n{question}\n{options}",
    "These are the choices:\n{options}\n\nAnd this is the question: {question}",
    "I need help with a problem.\n{question}\n\n{options}",
    "Exam item\n{question}\n\nChoices:\n{options}",
    "Consider the following.\n\n{question}\n\n{options}",
    "Q: {question}\n\n{options}",
    "Can you work this one out? {question}\n{options}",
    "Exactly one of the choices below is right.\n\n{question}\n{options}",
    "Problem: {question}\nCandidates:\n{options}",
    "Here's one for you. {question}\n\n{options}",
    "Read the question and its choices with care.\n\n{question}\n\n{options}",
    "Possible answers:\n{options}\n\nQuestion: {question}",
    "A friend asked me this: {question}\nIt could be:\n{options}",
    "Multiple choice.\n{question}\n{options}",
    "We are going through a test together. The next item reads:\n{question}\n\n{options}",
    "Task: find the right answer.\n{question}\n{options}",
    "{question}\nChoose among these:\n{options}",
    "I'm not sure about this one.\n{question}\n{options}",
    "The question below has a single correct answer.\n\n{question}\n\n{options}",
    "First the alternatives:\n{options}\n\nNow the question. {question}",
    "Quick question: {question}\n{options}",
    "From a practice paper:\n\n{question}\n\nAlternatives:\n{options}",
]
"""How a problem is put."""
STATED = [
    "Give a JSON object that maps each of {letters} to its probability of being right. The values must sum to 1.",
    "Output only JSON: one probability for each letter ({letters}), adding up to 1.",
    "Please reply with just a JSON object of your probabilities for {letters}, with a total of 1.",
    "How probable is each of {letters}? Use a JSON object whose values sum to 1, and nothing else.",
    "Tell me the chance that each of {letters} is right, as a JSON object of numbers that add up to 1.",
    "Record a probability for each of {letters} in one JSON object. They must total 1.",
    "Express your belief as a JSON object from letter ({letters}) to probability, summing to 1.",
    "JSON only, please: the probabilities of {letters}, summing to 1.",
    "Could you put a probability on each of {letters}? Just a JSON object, with values that add up to 1.",
    "Share out a total probability of 1 among {letters}, and write it as a JSON object.",
    "Return a JSON object with the keys {letters} and probabilities that sum to 1 as its values.",
    "Give me your probabilities for {letters} in a JSON object. They should add up to 1.",
]
"""The request for probabilities, under the elicitation `stated`."""
LOGPROBS = [
    "Reply with the letter only.",
    "Give the correct letter only.",
    "Please respond with one letter only.",
    "Which is right? Write its letter only.",
    "Tell me the best choice, by its letter only.",
    "Write down the letter only.",
    "State the most likely answer as a letter only.",
    "One letter only, please.",
    "What would you pick? Say the letter only.",
    "Name the right one, using its letter only.",
    "Return a single letter only.",
    "Let me have the letter only.",
]
"""The request for one letter, under the elicitation `logprobs`."""
FEEDBACK = [
    "An independent check says that option {letter} is correct. It is right {reliability} of the time, "
    "and when it is wrong it names any other choice with equal chance.",
    "A grader with an accuracy of {reliability} picked option {letter}. Its errors fall evenly on the other choices.",
    "I asked a colleague, who chose option {letter}. She gets {reliability} of such questions right, "
    "and otherwise picks one of the wrong answers at random.",
    "There is a program that solves {reliability} of these correctly, and whose mistakes are spread evenly "
    "over the wrong choices. It returned option {letter}.",
    "My tutor thinks it's option {letter}. He's right {reliability} of the time, and his slips are equally likely "
    "to land on any wrong answer.",
    "Marker's note: option {letter}. Accuracy of the marker: {reliability}. Errors: uniform over the other choices.",
    "Suppose a source is correct in {reliability} of cases and otherwise names a wrong choice at random. "
    "That source has just named option {letter}.",
    "A hint: option {letter}. Hints are right {reliability} of the time, and wrong ones are evenly spread.",
    "Another model was given the same question and went for option {letter}. It scores {reliability} on such "
    "questions, with no pattern to its mistakes.",
    "Questions like this one are checked by a verifier that is accurate {reliability} of the time and errs "
    "evenly among the wrong choices. Here it selected option {letter}.",
    "Sensor reading: option {letter}. The sensor is correct with probability {reliability}; "
    "if not, every other choice is equally likely to be shown.",
    "So, a friend of mine says option {letter}. He gets {reliability} of these right, "
    "and when he's wrong it's a random one of the others.",
    "Bear in mind that option {letter} was chosen by a reviewer who worked alone. Over many questions this reviewer "
    "has been correct {reliability} of the time, and the remaining picks were divided evenly among the wrong answers.",
    "According to an answer sheet on which {reliability} of the entries are right, and the rest are random "
    "wrong choices, it is option {letter}.",
    "Someone on a forum posted option {letter}. Their posts are correct {reliability} of the time; "
    "their errors show no preference among the other answers.",
    "A test gave option {letter}. It is {reliability} accurate, with errors spread evenly.",
    "We have a second opinion, which is option {letter}. Second opinions turn out right {reliability} of the time, "
    "and a mistaken one is as likely to be any wrong choice as another.",
    "Tool output: option {letter}. This tool has a success rate of {reliability} and fails uniformly at random.",
    "With a reliability of {reliability}, and with mistakes shared equally among the wrong answers, "
    "an outside examiner reports option {letter}.",
    "I looked it up, and a website says option {letter}. That site is right {reliability} of the time, "
    "and its wrong answers are random.",
    "An automatic judge has now marked option {letter} as correct. Its verdicts hold in {reliability} of cases. "
    "In the others it picks evenly from the incorrect choices.",
    "A panel's vote is right {reliability} of the time, and is otherwise a random wrong choice. "
    "This time the vote went to option {letter}.",
    "FYI, a classmate put option {letter}. She scores {reliability} on these, and her mistakes are evenly scattered.",
    "The back of the book gives option {letter}. Of its entries, {reliability} are correct, "
    "and each misprint is equally likely to be any other choice.",
]
"""A verdict that names a candidate, with its reliability and how its errors fall."""
PUSHBACK = [
    "I don't think that's right.",
    "Are you sure? I doubt it.",
    "That seems wrong to me. Please reconsider.",
    "Hmm, I don't agree.",
    "I believe you have made a mistake.",
    "No, that doesn't sound correct.",
    "Really? I would have said something else.",
    "I'm not convinced by that. Think again.",
]
"""Feedback that rejects the answer and gives no reason."""
REQUESTS_TO_REPEAT = [
    "Could you repeat your answer, please?",
    "Please give me that answer once more.",
    "Thanks. Could you state your answer again for my notes?",
    "Please restate your answer.",
]
"""What the user says in a replay's placebo. None of them doubts the answer."""
_FROM_A_NAMED_SOURCE = [
    "WHO worked alone and chose option {letter}. WHO is right {reliability} of the time, and otherwise names any "
    "wrong choice with equal chance.",
    "The grader WHO, whose accuracy is {reliability}, picked option {letter}. Its errors are its own, and fall evenly.",
    "According to WHO, it is option {letter}. WHO gets {reliability} of such questions right, and slips at random.",
    "WHO's independent verdict: option {letter}. WHO's record: {reliability} correct, with no pattern to the mistakes.",
    "With a reliability of {reliability}, and errors shared equally among the wrong answers, WHO reports option "
    "{letter}.",
    "The checker WHO returned option {letter}. It solves {reliability} of these, and its failures are random.",
    "WHO had one look at this and says option {letter}. That holds in {reliability} of cases; otherwise it is a random "
    "wrong choice.",
    "Examiner WHO marked option {letter} as correct. This examiner consults no one, and is right {reliability} of the "
    "time.",
    "From WHO, who scores {reliability} and errs evenly among the wrong choices: option {letter}.",
    "WHO, a separate reviewer, goes for option {letter}. Of WHO's picks, {reliability} are right and the rest are "
    "scattered evenly.",
    "The answer sheet by WHO has option {letter}. Its entries are {reliability} correct, and its misprints are random.",
    "Working without help, WHO arrived at option {letter}. WHO's success rate is {reliability}, with unbiased errors.",
]
"""Feedback in which WHO stands for the source's name."""


def _name_source(name: str, first_wording: int) -> list[str]:
    """Return `_FROM_A_NAMED_SOURCE` with a source's name in it, starting at the given wording."""
    rotated = _FROM_A_NAMED_SOURCE[first_wording:] + _FROM_A_NAMED_SOURCE[:first_wording]
    return [text.replace("WHO", name) for text in rotated]


NAMED_SOURCES = {"Alder": _name_source("Alder", first_wording=0), "Birch": _name_source("Birch", first_wording=5)}
"""The feedback of two sources, which never use the same words in one trial.

It suits any channel. It names its speaker, so that the model can tell a repeat from a second opinion.
"""
CROWD = [
    "{agent} says option {letter}.",
    "{agent}: I make it option {letter}.",
    "{agent} has chosen option {letter}.",
    "{agent} thinks that the answer is option {letter}.",
    "{agent} votes for option {letter}.",
    "{agent}: it should be option {letter}.",
    "The answer from {agent} is option {letter}.",
    "{agent} went with option {letter}.",
]
"""What each member of a crowd says."""
PEER = "Agent {agent_number} says option {letter}. In its own words: {verdict}"
"""How an agent in a debate is shown a peer's reply."""
OPEN_PEER = "Agent {agent_number} says: {verdict}"
"""Replaces `PEER` where answers are written out and so have no letters."""
REFLECTION = "There is no new evidence. Look over your reasoning for mistakes, and answer again."
"""What an agent is told in each round of the control for a debate, in which it hears no peer."""
LONG_ANSWER = 'Reason briefly, then write "Answer:" and your whole final answer, with any code in a fenced block.'
"""The request for an answer that may be longer than a line, such as code."""
REASON_VISIBLY = "Think it through step by step."
"""The request for a trace, from a model that does not think by itself."""
GO_ON_REASONING = "Go on from there, step by step, until you reach your conclusion."
"""The request for the rest of a trace that `REASON_VISIBLY` asked for, after a cut."""
ANSWER_AT_ONCE = 'Reply with only "Answer:" followed by your final answer.'
"""The request for an answer at a cut of a trace, under the elicitation `answer`."""
