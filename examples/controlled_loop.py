"""A litellm revision loop, with the controller between each reply and the next turn.

python examples/controlled_loop.py gpt-5.2
python examples/controlled_loop.py openai/my-model http://127.0.0.1:8000/v1
"""

import json
import sys

import litellm

from alphalaw import Controller

QUESTION = "Which planet has the shortest day?\nA. Earth\nB. Jupiter\nC. Mars\nD. Venus"
LETTERS = "ABCD"
ASK = "Reply with only a JSON object from each letter to its probability."
CHECKS = "BCB"
"""What your verifier says at each step. The second check here is wrong."""


def main(model: str, api_base: str | None = None) -> None:
    endpoint = {"api_base": api_base, "api_key": "none"} if api_base else {}
    messages: list[dict[str, str]] = []

    def ask(text: str) -> list[float]:
        messages.append({"role": "user", "content": f"{text}\n\n{ASK}"})
        reply = litellm.completion(model, messages, **endpoint).choices[0].message.content
        stated = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])
        return [float(stated[letter]) for letter in LETTERS]

    controller, belief = Controller(memory=0.9, floor=0.01), ask(QUESTION)
    for endorsed in CHECKS:
        # The model goes on from the corrected belief, as if it had said that.
        rounded = {letter: round(float(chance), 3) for letter, chance in zip(LETTERS, belief, strict=True)}
        messages.append({"role": "assistant", "content": json.dumps(rounded)})
        evidence = [0.7 if letter == endorsed else 0.1 for letter in LETTERS]
        proposed = ask(f"A check that is right 70% of the time says option {endorsed}.")
        correction = controller(belief, evidence, proposed)
        belief = correction.posterior.tolist()
        print(f"{correction.diagnosis}: {proposed} -> {correction.posterior.round(2).tolist()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
