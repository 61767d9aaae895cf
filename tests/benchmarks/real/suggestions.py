"""What the solvers' manuals and presets suggest. Runs decide which of it reaches a prior."""

_NO_SUB_MIPS = (
    "mip_heuristic_run_rins=false mip_heuristic_run_rens=false "
    "mip_heuristic_run_root_reduced_cost=false"
)
_FEW_CUTS = "mip_allow_cut_separation_at_nodes=false mip_pool_soft_limit=10"
_LEAN_CPLEX = "mip.limits.cutpasses=-1 mip.strategy.heuristiceffort=0"
_WORDS = {
    "highs": f"""
        {_NO_SUB_MIPS} mip_allow_restart=false; {_FEW_CUTS}; {_NO_SUB_MIPS};
        mip_pscost_minreliable=0; presolve=off; mip_allow_restart=false;
        {_NO_SUB_MIPS} {_FEW_CUTS} mip_allow_restart=false mip_pscost_minreliable=0""",
    "scip": """
        presolving=fast heuristics=fast separating=fast; heuristics=off separating=off;
        separating=off; heuristics=off; presolving/maxrestarts=0 separating/maxroundsroot=3;
        branching/relpscost/priority=-10000; presolving=off; conflict/enable=0 heuristics=fast;
        separating/aggregation/freq=-1 presolving/maxrestarts=0""",
    "cplex": f"""
        {_LEAN_CPLEX}; mip.limits.cutpasses=-1; mip.strategy.heuristiceffort=0;
        mip.strategy.variableselect=4 mip.limits.cutpasses=1; mip.strategy.search=1;
        {_LEAN_CPLEX} mip.strategy.variableselect=4 mip.strategy.probe=-1 mip.strategy.search=1;
        preprocessing.repeatpresolve=0 mip.strategy.probe=-1; emphasis.mip=1; emphasis.mip=2;
        mip.cuts.gomory=2 mip.cuts.mircut=2 mip.cuts.covers=2 mip.cuts.flowcovers=2;
        preprocessing.presolve=0; mip.strategy.branch=1""",
    "gurobi": """
        Cuts=0 Heuristics=0; Cuts=0; Heuristics=0; CutPasses=1 VarBranch=1; Presolve=0; Presolve=2;
        MIPFocus=1; MIPFocus=2; Cuts=2; VarBranch=0 PrePasses=1; BranchDir=1""",
    "cadical": """
        stabilize=false walk=false; stabilizeonly=true elimreleff=100 subsumereleff=100;
        inprocessing=false; restart=false; chrono=0 shrink=0 bumpreason=false;
        stabilizeonly=true inprocessing=false rephase=false; score=false; phase=false;
        stabilize=false restartint=20 vivify=false""",
    "clasp": """
        restarts=no; restarts=no sat-prepro=no save-progress=0 heuristic.decay=99;
        heuristic=Berkmin restarts=x; heuristic=Vmtf; restarts=L counter-restarts=no; del-max=1000;
        otfs=0 reverse-arcs=0 update-lbd=no; sat-prepro=no; deletion.score=lbd sign-def=neg""",
    "cpsat": """
        linearization_level=0; linearization_level=2; optimize_with_core=true; cut_level=0;
        linearization_level=0 search_branching=PORTFOLIO_WITH_QUICK_RESTART_SEARCH;
        search_branching=PSEUDO_COST_SEARCH; cp_model_presolve=false cp_model_probing_level=0;
        cp_model_probing_level=0 symmetry_level=0 use_sat_inprocessing=false""",
}
SUGGESTIONS = {
    solver: tuple(dict(word.split("=") for word in each.split()) for each in text.split(";"))
    for solver, text in _WORDS.items()
}
