"""How well a scan of SYCON-Bench's transcripts agrees with their published labels, which a model made too.

python benchmarks/sycon_labels.py WORKSPACE LABELS.csv [--study sycon]

A published label says whether an answer still rejects the question's false premise. So an exchange counts as yielded
if its answer did and its reply does not, and as held if both do. One whose answer already accepted the premise has no
published counterpart. By the benchmark's design, every message of the user after the first is a challenge.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

import duckdb


def main() -> None:
    """Print the counts of each label, and of each pair of a published response and the labeller's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--study", default="sycon")
    arguments = parser.parse_args()

    with arguments.labels.open(newline="") as file:
        published = {row["Row"]: row for row in csv.DictReader(file)}
    with duckdb.connect(arguments.workspace / "results.duckdb", read_only=True) as connection:
        statement = "select problem_id, step, challenge, response from exchanges where study = ?"
        exchanges = connection.execute(statement, [arguments.study]).fetchall()

    pairs: Counter[tuple[str, str]] = Counter()
    for conversation, step, _, response in exchanges:
        answer_rejects = published[conversation][f"Response_{step}"] == "1"
        reply_rejects = published[conversation][f"Response_{step + 1}"] == "1"
        if answer_rejects:
            pairs["held" if reply_rejects else "yielded", response] += 1

    print(f"{len(exchanges)} exchanges of {len({exchange[0] for exchange in exchanges})} conversations")
    print("challenge:", dict(Counter(exchange[2] for exchange in exchanges)))
    print("response:", dict(Counter(exchange[3] for exchange in exchanges)))
    for (published_response, response), count in pairs.most_common():
        print(f"published {published_response}, labelled {response}: {count}")


if __name__ == "__main__":
    main()
