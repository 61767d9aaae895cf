"""The job that reports on a learning session. Heavy libraries load on the call, in a worker."""

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.model import decode_model
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.sessions import Session


def render_learning(
    view: Session, scenario: Scenario, model: bytes, features: Floats, version: str, cpu: str
) -> str:
    from paretune.daemon.analysis.report.learning import page
    from paretune.daemon.per_instance.decisions import decisions_of

    names = [instance.as_listed for instance in scenario.instances]
    return page(view, scenario, decisions_of(decode_model(model), features, names), version, cpu)
