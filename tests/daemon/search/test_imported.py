from paretune.daemon.search.imported import ImportedRuns
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.runs import RunStatus


def run(seconds, loss=0.0):
    return Outcome(RunStatus.SUCCESS, seconds, (seconds, loss), wall_time=seconds)


def test_configurations_are_ranked_within_instances_and_few_are_kept():
    easy = [((x,), Case(0), run(1 + x / 1000)) for x in range(1000)]
    hard = [((x,), Case(1), run(5000 - x)) for x in range(1000, 4000)]
    found = ImportedRuns.chosen_from(easy + hard, seed=1)
    assert found.leaders[0] == ((3999,), Case(1)) and (0,) in found.outcomes
    assert found.count == 4000 and len(found.outcomes) < 500


def test_own_runs_replace_imported_ones_and_set_the_scale_of_times():
    goals = Objective("runtime"), Objective("loss")
    problem = Problem(None, goals, cutoff=100, train_count=1)
    imported = [((1,), Case(0), run(1, 5)), ((2,), Case(0), run(2, 6))]
    merged = ImportedRuns.chosen_from(imported, 1).beside({(1,): {Case(0): run(3, 4)}}, problem)
    assert merged == {(1,): {Case(0): run(3, 4)}, (2,): {Case(0): run(6, 6)}}
