"""Simulated targets whose truth is known. A world is a dict that one session's target reads."""

import json
import math
import os
import random

PARAMETERS = {name: ["0", "1", "2", "3"] for name in "abcdef"}
METRICS = ["runtime", "m1", "m2", "m3", "m4"]
CUTOFF = 60


def normal(*key):
    return random.Random(repr(key)).gauss()


def seconds(world, config, instance):
    """The median time of a run."""
    hardness = world["spread"] * normal(world["salt"], instance)
    if world["kind"] == "gain":
        return math.exp(hardness) * (0.8 if config["a"] == "2" else 1)
    if world["kind"] != "misleading":
        return math.exp(hardness)
    effect = 0
    for name, value in config.items():
        if value != "0":  # most changes that help on easy instances scale badly
            gain = 0.25 * normal(world["salt"], name, value, "gain") + 0.05
            slope = max(gain, 0) * (1.2 + normal(world["salt"], name, value, "slope"))
            effect += -gain + slope * max(hardness, 0)
    return 2 * math.exp(hardness + effect)


def true_cost(world, config, instances):
    """PAR10, over the noise."""
    total = 0
    for instance in instances:
        mu, sigma = math.log(seconds(world, config, instance)), world["noise"]
        z = (math.log(CUTOFF) - mu) / sigma
        solved = math.exp(mu + sigma**2 / 2) * (1 + math.erf((z - sigma) / 2**0.5)) / 2
        total += solved + 10 * CUTOFF * math.erfc(z / 2**0.5) / 2
    return total / len(instances)


def outcome(world, config, instance, seed, calls):
    since, trouble = calls - world.get("onset", 0), world.get("trouble")
    if trouble == "outage" and 0 <= since < world["length"]:
        return {"status": world["symptom"]}
    factor = {"drift": math.exp(-calls / 400), "input": 0.5 if since >= 0 else 1}.get(trouble, 1)
    base, key = factor * seconds(world, config, instance), (sorted(config.items()), instance, seed)
    return {m: base * math.exp(world["noise"] * normal(world["salt"], key, m)) for m in METRICS}


def run(config, instance, seed, cutoff):
    with open("world.json") as file, open("calls", "a") as calls:
        calls.write(".")
        return outcome(json.load(file), config, instance, seed, os.path.getsize("calls"))
