"""What the tuners are measured on, and what the solvers' priors are learnt from."""

from typing import NamedTuple

SOLVES = {"model": 100, "family": 150, "mixed": 150, "gap": 100, "front": 150}  # a whole budget


class Task(NamedTuple):
    """`gap` tasks are stopped at a short cutoff, and `front` tasks trade the gap against time."""

    solver: str
    kind: str
    sources: tuple[str, ...]

    @property
    def name(self):
        return f"{self.solver}:{self.kind}:{'+'.join(self.sources)}"

    @property
    def families(self):
        """Models of MIPLIB that share a prefix, such as p0201 and p0548, are one family."""
        names = (source.split("-")[0] for source in self.sources)
        return {next((k for k in _KINDRED if name.startswith(k)), name) for name in names}


_KINDRED = "air", "bell", "gesa", "misc", "mod0", "p0", "random"


def parse(text):
    """Words such as `highs:model:bell5`. After a comma, the solver and kind stay the same."""
    return [
        Task(solver, kind, tuple(each.split("+")))
        for solver, kind, sources in (word.split(":") for word in text.split())
        for each in sources.split(",")
    ]


DEVELOPMENT = parse("""
    highs:model:lseu,bell3a highs:family:knapsack-22 highs:front:auction-150
    scip:model:bell5 scip:family:tour-12 scip:gap:cover-300
    cplex:model:bell3a,enigma cplex:family:cover-110 cplex:mixed:corridor-5+knapsack-35+machine-7
    cplex:gap:auction-600 gurobi:model:gesa3 gurobi:family:auction-200
    cadical:family:random3-180,parities-24 cadical:model:colours-100
    clasp:family:random5-42 clasp:mixed:pigeons-8+parities-25+colours-100
    cpsat:family:shop-9 cpsat:model:packing-40
""")
# No prior is learnt from these families, and no setting was chosen on them.
SET_ASIDE = parse("""
    highs:model:khb05250 highs:gap:facility-45 scip:model:p0548 scip:front:assignment-15
    cplex:model:p0201,misc03 cplex:family:assignment-20 gurobi:mixed:facility-22+assignment-24
    cadical:family:factors-23 clasp:family:latin-24 cpsat:family:cut-21
""")
LONG = parse("highs:model:air05 cplex:model:assignment-90 cadical:model:factors-39")
SUITES = {"quick": DEVELOPMENT[::2], "development": DEVELOPMENT, "aside": SET_ASIDE, "long": LONG}

# Priors are learnt from these, and from the development tasks. Each is tuned.
TRAINING = parse("""
    highs:model:bell5,dsbmip,enigma,mod010,rgn,stein27,auction-150,corridor-6,cover-130,tour-12
    highs:model:machine-8,independent-110
    scip:model:enigma,lseu,mod010,rgn,stein27,auction-170,corridor-5,cover-130,independent-70
    scip:model:knapsack-27,machine-7
    cplex:model:bell5,lseu,rgn,stein27,auction-350,corridor-6,knapsack-35,machine-8,tour-16
    cplex:model:independent-140
    gurobi:model:bell5,dsbmip,enigma,lseu,corridor-7,cover-150,knapsack-30,machine-10,tour-15
    gurobi:model:independent-150
    cadical:family:random5-40,colours-95,pigeons-7,progressions-173,communities-75
    clasp:family:random3-190,colours-100,pigeons-8,parities-25,progressions-170,communities-75
    cpsat:family:circuit-18,ruler-8,stable-65,project-20,packing-36
    highs:gap:cover-400,auction-500,knapsack-100,tour-25,machine-14 scip:gap:auction-500,tour-25
    cplex:gap:cover-450,machine-16
""")
# These take too long to be tuned, so only the starts that the others suggest are run on them.
SLOW_TRAINING = parse("""
    highs:model:air03,cap6000,gesa3,l152lav,mitre,10teams,rentacar,air05
    scip:model:air03,bell3a,gesa3,l152lav,dsbmip,10teams
    cplex:model:auction-700,tour-24,pk1
    gurobi:model:bell3a,l152lav,auction-700,machine-13
    cadical:model:random3-260,parities-36
    clasp:model:random3-270,parities-34
    cpsat:model:shop-12,ruler-10
""")
