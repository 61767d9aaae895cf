"""Tells the options that do not steer a search, by the words in their names and descriptions."""

import re

from paretune.daemon.scenario.drafting.help_text import Entry

SEED = "the seed"
_PATH_VALUE = re.compile(r"(?i)\b(file(name)?|path|dir(ectory)?|folder|output)\b")
_LEADING_BRACKETS = re.compile(r"^([\[({][^\])}]*[\])}] *)+")  # a range or a default
_SPAN = r"(cpu|wall|run|solve|total)?-?(time|mem(ory)?|cpu|seconds?|secs)"
_EFFORT = r"(confl\w*|decisions?|nodes?|sols?|solutions?|iter\w*)"
# For each purpose, a pattern for the name, with hyphens between words, and one for the description.
_PURPOSES = {
    "help": (r"^h?help|^(version|copyright|licen[cs]e|usage)$|completion$", r"help message"),
    SEED: (r"\bseed$|^(r|rng|rand|random)seed$|^random-state$", r"^(the )?(random|rng) seed"),
    "proofs and checks": (r"proof|^(d|f|l)rat|drup|veripb|^(check|verify)", r"\bproofs?\b"),
    "logging": (
        r"verb|quiet|silent|debug|print|^report|profil|\btrace|progress|\bcolou?rs?\b|realtime"
        r"|\b(log(ging|level|file)?(?!-scale)|stats?|statistics)\b",
        r"^((do not|don't) )?(print|show|display|log|report)\b|verbos|debugging|\bquiet\b",
    ),
    "input and output": (
        r"^(in|out)put|^dump|\b(out|outfile|file|dir|path|format|witness|config|instance|json)\b"
        r"|^(save|checkpoint|resume|force|overwrite|delete|remove|yes|interactive|dry-run)$"
        r"|^(save|delete|remove|overwrite|checkpoint)-|^(rm|clean|clear|purge|upload|in-?place)\b",
        r"^((do not|don't) )?(write|dump|output|read|overwrite)\b|\b(to|from) (\w+ ){0,2}file\b",
    ),
    "limits": (
        rf"^(max-?)?{_SPAN}-?(lim(it)?|out)?$|^(cutoff|deadline)$"
        rf"|^max-?{_EFFORT}$|^{_EFFORT}-?lim(it)?$",
        r"^(stop|abort|terminate|give up|limit the number of)\b|(clock|cpu) time limit"
        r"|time ?(limit|out) in sec",
    ),
    "threads": (
        r"^(n|num|max)?-?(threads|jobs|workers|cores|cpus|processes)$",
        r"number of threads",
    ),
}


def purpose_of(entry: Entry) -> str | None:
    """None for an option that is worth tuning, for all that can be told."""
    name, description = entry.option.name.lower().replace("_", "-"), entry.description.lower()
    description = _LEADING_BRACKETS.sub("", description)
    for purpose, (in_name, in_description) in _PURPOSES.items():
        if re.search(in_name, name) or re.search(in_description, description):
            return purpose
    return "input and output" if _PATH_VALUE.search(entry.value) else None
