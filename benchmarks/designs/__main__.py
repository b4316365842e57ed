"""Does each command's every claim hold in every study design?

python -m benchmarks.designs [review] [audit] [hierarchical] [--trials 4] [--only queues] [--table FILE]

A few trials can break a claim by chance. So a design that breaks one gets further trials, up to 25 times as many, and
all of them count. It prints each claim's worst design, and exits with 1 if any claim is broken. The designs that are
cut from real ratings need those data sets.
"""

import argparse
import logging
import re
import sys
from zlib import crc32

import pandas as pd

from benchmarks.designs import audit_claims, model_claims, review_claims
from benchmarks.designs.catalogue import REAL, SIMULATED
from benchmarks.designs.claims import broken, margins, settled
from benchmarks.designs.simulator import Design
from lsld_lightning.reporting.tables import print_table

COMMANDS = {"review": review_claims.score, "audit": audit_claims.score, "hierarchical": model_claims.score}


def row_of(command: str, design: Design, trials: int, first_seed: int) -> dict[str, object]:
    first_seed += crc32(str(design).encode())  # or all designs would share one draw of raters
    return {"command": command, "design": str(design), **settled(COMMANDS[command], design, trials, first_seed)}


def worst_cases(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for command, own in table.groupby("command", sort=False):
        inside = pd.DataFrame([margins(row) for _, row in own.iterrows()], own.index)
        for claim, margin in inside.items():
            worst = own.loc[margin.idxmin()]
            counts = {"designs": margin.count(), "broken in": (margin < -1e-9).sum(), "mean": own[claim].mean()}
            rows.append(
                {"command": command, "claim": claim, **counts, "worst": worst[claim], **worst[["trials", "design"]]}
            )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=f"any of {', '.join(COMMANDS)}; default: all")
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression that a design's description must match")
    parser.add_argument("--table", help="a CSV file for every design's figures")
    given, rows = parser.parse_args(), []
    if unknown := set(given.commands) - set(COMMANDS):
        parser.error(f"there is no command {unknown.pop()}")
    logging.getLogger("lsld_lightning").setLevel(logging.ERROR)
    for command in given.commands or COMMANDS:
        for design in (one for one in (*SIMULATED, *REAL) if re.search(given.only, str(one))):
            rows.append(row_of(command, design, given.trials, given.first_seed))
            print(f"{command}, {design}: {', '.join(broken(rows[-1])) or 'holds'}", file=sys.stderr, flush=True)
            if given.table:
                pd.DataFrame(rows).to_csv(given.table, index=False)
    print_table(
        found := worst_cases(pd.DataFrame(rows)), "Each claim's worst design (simulated, unless it has a source)"
    )
    sys.exit(int(found["broken in"].any()))


if __name__ == "__main__":
    main()
