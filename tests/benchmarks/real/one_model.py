"""`paretune tune` on single models, judged by HiGHS alone with the written file, on unused seeds.

python -m tests.benchmarks.real.one_model MODELS RESULTS [--hard] [--solves 50] [-- TUNE OPTIONS]

MODELS is a folder, such as MIPLIB 3. RESULTS keeps the default's times and the sessions.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean, median

from highspy import Highs

from paretune.scenarios.solvers.files import unpacked
from tests.benchmarks.overhead.support import print_heading, print_row

QUICKEST, SLOWEST, HARD_CUTOFF = 0.3, 5.0, 2.0
FIRST_SEED = 900  # Paretune's own seeds are hashes, and spread over 31 bits


def solve(model, seed, limit, options=None):
    """CPU seconds with the reading, and the gap in percent as it stood at the limit."""
    start, highs = time.process_time(), Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    if options:
        assert highs.readOptions(str(options)).name == "kOk"
    highs.setOptionValue("random_seed", seed)
    with unpacked(str(model)) as path:
        highs.readModel(path)

    gaps = [1.0]

    def note_gap(event):  # HiGHS can be interrupted only now and then, and goes on improving
        if time.process_time() - start <= limit:
            gaps.append(event.data_out.mip_gap)

    def stop_at_limit(event):  # its own time limit is by the wall, which depends on the load
        note_gap(event)
        if time.process_time() - start > limit:
            event.interrupt()

    highs.cbMipImprovingSolution.subscribe(note_gap)
    highs.cbMipInterrupt.subscribe(stop_at_limit)
    highs.run()
    seconds = time.process_time() - start
    return seconds, 100 * min(gaps + [highs.getInfo().mip_gap] * (seconds <= limit))


def default_seconds(model):
    first, _ = solve(model, 0, SLOWEST)
    if not QUICKEST / 2 < first < SLOWEST:
        return first
    return fmean([first, *(solve(model, seed, 2 * SLOWEST)[0] for seed in (1, 2))])


def trial(options, model, seconds):
    folder = options.results / options.name
    file, saved = folder / f"{model.name}.opt", folder / f"{model.name}.json"
    if not saved.exists():
        budget = options.solves * (HARD_CUTOFF if options.hard else seconds)
        command = [sys.executable, "-m", "paretune.tui.cli", "tune", model, f"--budget={budget}"]
        command += [f"--seed={options.seed}", "--cores=1", "--foreground", "--json", "--force"]
        command += [f"--cutoff={HARD_CUTOFF}"] * options.hard + ["-o", file, *options.tune]
        env = os.environ | {"PARETUNE_HOME": str(folder / f"{model.name}.home")}
        session = json.loads(subprocess.run(command, env=env, capture_output=True).stdout)
        limit = HARD_CUTOFF if options.hard else 10 * seconds
        runs = [
            [solve(model, seed, limit, each)[options.hard] for each in (None, file)]
            for seed in range(FIRST_SEED, FIRST_SEED + options.seeds)
            if options.hard or session["recommended"]["changes"]
        ]
        saved.write_text(json.dumps({"session": session, "runs": runs or [[seconds, seconds]]}))
    found = json.loads(saved.read_text())
    return found["session"], *map(fmean, zip(*found["runs"], strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("tune", nargs="*")
    parser.add_argument("--name", default="tuned", help="of this set of sessions in RESULTS")
    parser.add_argument("--only", nargs="+", help="these models' names, less their suffixes")
    parser.add_argument("--hard", action="store_true", help="six that take longer; by gap at 2 s")
    parser.add_argument("--solves", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1, help="of the sessions")
    parser.add_argument("--seeds", type=int, default=8, help="to judge by")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_intermixed_args()
    (options.results / options.name).mkdir(parents=True, exist_ok=True)
    models, timed = sorted(options.models.iterdir()), options.results / "defaults.json"
    with ProcessPoolExecutor(options.jobs) as pool:
        if not timed.exists():
            timed.write_text(json.dumps(list(pool.map(default_seconds, models))))
        seconds = dict(zip(models, json.loads(timed.read_text()), strict=True))
        hard = [model for model in models if seconds[model] >= SLOWEST]
        easy = [model for model in models if QUICKEST <= seconds[model] < SLOWEST]
        chosen = [hard[k * len(hard) // 6] for k in range(6)] if options.hard else easy
        chosen = [m for m in models if m.stem in options.only] if options.only else chosen
        print_heading("Model", "Default", "Tuned", "Ratio", "Changes", "Claimed", "Runs")
        ratios, changes = [], []
        trials = pool.map(partial(trial, options), chosen, map(seconds.get, chosen))
        for model, (session, default, tuned) in zip(chosen, trials, strict=True):
            picked = session["recommended"]
            ratios.append(default / max(tuned, 1e-9))
            changes.append(len(picked["changes"]))
            figures = f"{default:.3g}", f"{tuned:.3g}", f"{ratios[-1]:.2f}", changes[-1]
            print_row(
                model.stem, *map(str, [*figures, picked["beats_default"], session["spent"]["runs"]])
            )
    print(
        f"Geometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f};",
        f"median changes {median(changes)}",
    )


if __name__ == "__main__":
    main()
