from paretune.protocol.methods import Caller, CreateSession
from paretune.tui.cli.foreground import job_key, with_key


def test_a_job_is_its_path_and_options_and_a_session_also_the_files_text(tmp_path):
    path = tmp_path / "scenario.toml"
    path.write_text("one")
    job = CreateSession(scenario="scenario.toml")
    same = CreateSession(scenario=str(path), caller=Caller(env={"SLURM_JOB_ID": "2"}))
    folder, session = job_key(job), with_key(job).key
    assert (job_key(same), with_key(same).key) == (folder, session)
    assert job_key(CreateSession(scenario="scenario.toml", seed=2)) != folder
    path.write_text("two")
    assert job_key(job) == folder
    assert with_key(job).key != session
