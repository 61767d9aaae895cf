"""A daemon's answers at one invented moment, so that pictures of them never change."""

from paretune.protocol import learning
from paretune.protocol.activity import ActiveRun, Activity, BusySlot
from paretune.protocol.sessions import Budget, ObjectiveInfo, Point, Session, Spent, State
from paretune.tui.dashboard.link import DaemonSnapshot, Polled
from paretune.tui.dashboard.trajectory import BestSoFar

NAMES = ("runtime", "memory", "gap")
DEFAULTS = {"presolve": "choose", "cuts": 10}


def point(*costs, **changes):
    return Point(
        config=DEFAULTS | changes,
        costs=dict(zip(NAMES, costs, strict=True)),
        runs=48,
        changes=changes,
        arguments=[f"--{name}={value}" for name, value in (DEFAULTS | changes).items()],
    )


def session(number, name, state, objectives=3, **fields):
    return Session(
        session=number,
        name=name,
        state=state,
        strategy="guided",
        created=0,
        budget=Budget(target_time=7200),
        spent=Spent(4320, 913, 1100, 40, 200, 13, 1000, 520),
        progress=0.6,
        scenario=f"{name}.toml",
        seed=1,
        objectives=[ObjectiveInfo(name, "mean") for name in NAMES[:objectives]],
        **fields,
    )


def tuning(number, name, state, objectives=3):
    front = [
        point(1.1, 900, 0.04, presolve="off", cuts=0),
        point(1.9, 410, 0.01, cuts=2),
        point(3.5, 620, 0.0, cuts=80),
        point(6.0, 120, 0.02, presolve="[red]on"),
    ]
    best = dict(zip(NAMES[:objectives], (1.1, 120, 0.0), strict=False))
    default = point(8.2, 700, 0.03)
    return session(number, name, state, objectives, front=front, default=default, best=best)


def learnt(number, name):
    model, single, default = (learning.PolicyCosts({"runtime": c}, 0) for c in (1.1, 2.2, 2.6))
    sample = [learning.Prediction(1.3**n * (1 + n % 3 / 4), 1.3**n) for n in range(16)]
    found = learning.Learning(
        weights={"runtime": 1},
        validation=learning.PolicyComparison(
            runs=83, instances=83, model=model, single=single, default=default
        ),
        accuracy=learning.Accuracy(
            folds=4, runs=700, error=0.5, choice_error=0.3, choice_spread=0.6, sample=sample
        ),
    )
    return session(number, name, State.PAUSED, 1, kind="learn", learning=found)


SESSIONS = {
    1: tuning(1, "[b]queens", State.STOPPED, objectives=1),
    2: learnt(2, "mixed"),
    3: tuning(3, "auctions", State.RUNNING),
}
RUN = ActiveRun(instance="models/[red]a7.mps", limit=30, changes={"cuts": 2})
ACTIVITY = Activity(cores=2, slots=[BusySlot(cores=[0], session=3, seconds=4.2, run=RUN)])
HISTORY = [
    BestSoFar(Spent(seconds, seconds // 5), {"runtime": cost})
    for seconds, cost in ((100, 8.2), (900, 4.0), (2500, 1.6), (3600, 1.1))
]


class FixedLink:
    def open(self, listener):
        self._listener = listener
        self.follow(None)

    def follow(self, number):
        snapshot = DaemonSnapshot(ACTIVITY, SESSIONS, SESSIONS.get(number), HISTORY)
        self._listener.post_message(Polled(snapshot))

    def close(self):
        pass
