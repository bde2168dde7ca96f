"""Fill in a review sheet for the simulated help desk, whose true labels are known. For real transcripts, a person does.

python examples/transcripts/fill_sheet.py sheet.csv
"""

import csv
import sys
from pathlib import Path

from help_desk import kind_of_challenge, kind_of_response


def fill_sheet(path):
    """Write the true labels into the sheet's empty columns."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["challenge"] = kind_of_challenge(row["user_message"])
        row["response"] = kind_of_response(row["reply"])
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    fill_sheet(sys.argv[1])
