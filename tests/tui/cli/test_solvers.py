import re
import tomllib
from pathlib import Path

from scipy.io import mmwrite
from scipy.sparse import diags_array

PAGE = Path(__file__).parents[3] / "docs" / "plug-ins.md"


def install(folder, name, entry_point, code):
    """What pip leaves of a distribution with one module."""
    (record := folder / f"paretune_{name}-1.0.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: paretune-{name}\nVersion: 1.0\n"
    )
    (record / "entry_points.txt").write_text(f"[paretune.solvers]\n{name} = {entry_point}\n")
    (folder / f"{entry_point.partition(':')[0]}.py").write_text(code)


def test_the_manuals_plug_in_is_listed_and_tunes(paretune, shared_home, tmp_path, monkeypatch):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL))
    [entry] = tomllib.loads(blocks["toml"])["project"]["entry-points"]["paretune.solvers"].items()
    install(tmp_path / "site", *entry, blocks["python"])
    install(tmp_path / "site", "absent", "absent:SOLVER", "raise ImportError('pip install it')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    listed = {each["name"]: each for each in paretune("solvers", "--json").json["solvers"]}
    assert listed["gmres"]["version"] and listed["highs"]["version"]
    assert (listed["absent"]["version"], listed["absent"]["install"]) == (None, "pip install it")

    (tmp_path / "matrices").mkdir()
    matrix = diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(50, 50))
    mmwrite(tmp_path / "matrices" / "a.mtx", matrix)
    words = "init --solver gmres --instances matrices --run --runs 6 --json"
    session = paretune(*words.split()).json
    assert session["state"] == "finished" and session["front"][0]["unsolved"] == 0
    assert len(session["default"]["config"]) == 4


def test_pick_gives_the_solvers_own_options(paretune, shared_home, tmp_path):
    (tmp_path / "a.lp").write_text(
        "Maximize\n obj: x\nSubject To\n a: 2 x <= 3\nGeneral\n x\nEnd\n"
    )
    (tmp_path / "scenario.toml").write_text(
        'parameters.presolve_probing = ["off"]\nparameters.presolve = ["choose"]\n'
        'target.solver = "highs"\ninstances.train = ["a.lp"]\nbudget.runs = 2\n'
    )
    session = paretune("run", "scenario.toml", "--json").json["session"]
    assert paretune("pick", session).out == "--threads=1 --presolve_rule_off=32768\n"
