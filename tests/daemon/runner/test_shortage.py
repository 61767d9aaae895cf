from tests.daemons import TRADE_OFF, Daemon, write_scenario


def test_runs_wait_for_a_helper_when_descriptors_run_out(tmp_path):
    few_files = ("sh", "-c", 'ulimit -n 36 && exec "$@"', "sh")
    scenario = write_scenario(tmp_path / "scenario", f"sleep 0.3\n{TRADE_OFF}", budget="runs = 40")
    daemon = Daemon(tmp_path / "home").start(cores=24, under=few_files)
    try:
        view = daemon.tune(scenario)
    finally:
        daemon.stop()
    assert (view["state"], view["spent"]["failed"]) == ("finished", 0)
    assert 30 <= view["spent"]["runs"] <= 40  # validation ends once exact costs are known
