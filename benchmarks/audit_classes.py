"""How an audit's time grows with the number of classes, on the same number of simulated ratings.

python -m benchmarks.audit_classes

There is a gap to test for each class and group, so ten times the classes are ten times the tests.
"""

import time

import numpy as np
import pandas as pd

from lsld_lightning import Annotations, run_audit

ITEMS, RATERS, EACH = 2000, 100, 5


def ratings(classes: int) -> Annotations:
    """Raters in four groups that are alike give an item's true class, or in four cases of ten any class."""
    rng = np.random.default_rng(0)
    item, rater = np.repeat(np.arange(ITEMS), EACH), rng.random((ITEMS, RATERS)).argsort()[:, :EACH].ravel()
    true, other = rng.integers(classes, size=ITEMS)[item], rng.integers(classes, size=len(item))
    names = np.array([f"class {code}" for code in range(classes)])
    label = names[np.where(rng.random(len(item)) < 0.6, true, other)]
    rows = pd.DataFrame({"item_id": item, "rater_id": rater, "label": label, "g": np.array(list("ABCD"))[rater % 4]})
    return Annotations.from_frame(rows, descriptors=["g"], classes=names.tolist(), synthetic=True)


def main() -> None:
    seconds = {}
    for classes in (3, 30):
        data, start = ratings(classes), time.process_time()
        run_audit(data)
        seconds[classes] = time.process_time() - start
        print(f"{classes} classes: {seconds[classes]:.1f} s of processor time", flush=True)
    print(f"Ten times the classes: {seconds[30] / seconds[3]:.1f} times the time")


if __name__ == "__main__":
    main()
