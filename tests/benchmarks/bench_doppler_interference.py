"""Wrong velocities among 500 simulations with whistles, clicks, mirrors and narrow bands.

The measuring code was tuned on other seeds.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from sonocor.doppler.edits import set_probe
from sonocor.doppler.findings import EDV, HEART_RATE, PSV, findings
from sonocor.doppler.modality import analyse
from sonocor.formats.sound import Sound

sys.path.append(str(Path(__file__).parents[1]))
from support.doppler_nuisances import spoiled

FIRST_SEED, CASES = 90_000, 500


def main():
    counts, errors = defaultdict(Counter), []
    for seed in range(FIRST_SEED, FIRST_SEED + CASES):
        case = spoiled(seed)
        state = set_probe(4.004, 60).apply(analyse(Sound.from_array(case.sound, case.fs)))
        medians = findings(state).medians
        outcome = Counter(cases=1)
        for quantity, truth, allowed in (
            (PSV, case.psv, 0.1 * case.psv),
            (EDV, case.edv, max(5, 0.1 * case.edv)),
            (HEART_RATE, case.bpm, 0.05 * case.bpm),
        ):
            if quantity in medians:
                outcome[quantity, "given"] = 1
                if abs(medians[quantity] - truth) > allowed:
                    outcome[quantity, "wrong"] = 1
                    print(seed, quantity.short_name, f"{medians[quantity]:.0f} for {truth:.0f}")
        if PSV in medians:
            errors.append(abs(medians[PSV] / case.psv - 1))
        for name in ("all", *case.nuisances):
            counts[name] += outcome
    print("| Spoiled by | Cases | PSV given, wrong | EDV given, wrong | Rate given, wrong |")
    print("|---|---|---|---|---|")
    for name, count in counts.items():
        cells = (f"{count[q, 'given']}, {count[q, 'wrong']}" for q in (PSV, EDV, HEART_RATE))
        print(f"| {name} | {count['cases']} | {' | '.join(cells)} |")
    print(f"Error of the PSVs given: mean {np.mean(errors):.1%}, worst {max(errors):.1%}")


if __name__ == "__main__":
    main()
