import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from paretune.daemon.cache.dependencies import digest, find_dependencies
from tests.daemon.runner.support import context


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def local(folder, words=(), declared=(), function=None, **env):
    found = find_dependencies(context(folder, function, **env), words, declared)
    assert all(map(os.path.isabs, found))
    return {os.path.relpath(path, folder) for path in found if path.startswith(str(folder))}


def test_a_command_depends_on_its_program_and_inputs_but_not_its_outputs(tmp_path):
    inputs = ["bin/solver", "options.txt", "a b.cfg", "tables/one", "log-settings.ini", "extra"]
    outputs = ["run.log", "best.txt", "ledger.txt", "out/one", "found.sol"]
    write(tmp_path, dict.fromkeys(inputs + outputs, ""))
    words = ["solver", "--options=options.txt", "a b.cfg", "tables", "log-settings.ini", "."]
    words += ["run.log", "-o", "best.txt", "ledger.txt", "out", "--output-file=found.sol"]
    words += ["{instance}", "/dev/null", "x" * 5000]
    found = local(tmp_path, words, ["extra", "not-yet"], PATH="bin")
    assert found == {*inputs, "tables", "not-yet"} - {"tables/one"}


@pytest.mark.parametrize(
    "script", ['cat $1 >> "$2"', "to=$2; shift; echo > $to", "open(sys.argv[2], 'a')"]
)
def test_an_argument_that_the_script_writes_to_is_left_out(tmp_path, script):
    write(tmp_path, {"wrapper": f"#!/bin/sh\n{script}", "given": "", "calls": ""})
    assert local(tmp_path, ["./wrapper", "given", "calls"]) == {"wrapper", "given"}


def test_a_script_depends_on_the_code_it_names(tmp_path):
    wrapper = """#!/usr/bin/env interpreter
# unused.sh
TOOLS="$SOLVER_HOME/tools"
. ./settings
"$(dirname "$0")/beside" | "$TOOLS/by-variable" | on-path > made.sh
"$(dirname "$0")/with space"
echo run >> ledger; wc -l ledger; cat data.txt
"""
    code = ["path/interpreter", "path/on-path", "sub/beside", "sub/with space", "deep.rb"]
    code.append("home/tools/by-variable")
    write(tmp_path, dict.fromkeys([*code, "unused.sh", "made.sh"], "#!/bin/sh\n"))
    write(
        tmp_path, {"sub/wrapper": wrapper, "settings": "ruby deep.rb", "ledger": "", "data.txt": ""}
    )
    env = {"PATH": f"{tmp_path}/path", "SOLVER_HOME": f"{tmp_path}/home"}
    expected = {*code, "sub/wrapper", "settings"}
    assert local(tmp_path, ["sub/wrapper"], **env) == expected
    assert local(tmp_path, ["/bin/sh", "-c", "sub/wrapper >> ledger"], **env) == expected


def test_python_code_depends_on_local_imports_and_programs(tmp_path):
    files = {
        "target.py": "import sibling\ndef run():\n from pack import lazy\n open('ledger', 'a')",
        "sibling.py": "import subprocess\nsubprocess.run('./solver --fast', shell=True)",
        "pack/__init__.py": "raise SystemExit",
        "pack/lazy.py": "from .deep import thing",
        "pack/deep.py": "import importlib\nimportlib.import_module('named')",
        "named.py": "def broken(:",
        "solver": "#!/bin/sh\n",
    }
    write(tmp_path, files | {"ledger": "", "unused.py": ""})
    assert local(tmp_path, function=f"{tmp_path}/target.py:run") == set(files)
    assert local(tmp_path, function="target:run") == set(files)
    assert local(tmp_path, [sys.executable, "target.py"]) == set(files)
    assert local(tmp_path, [sys.executable, "-m", "target"]) == set(files)
    assert local(tmp_path, [sys.executable, "-c", "import target"]) == set(files)


def test_upgrading_a_package_changes_the_manifest(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    write(tmp_path, {"wrapper": "#!/bin/sh\nexec venv/bin/python -m solver"})
    write(site, {"solver-1.0.dist-info/RECORD": "one"})
    paths = find_dependencies(context(tmp_path), ["./wrapper"], [])

    def manifest():
        return tuple(map(digest, paths))

    first = manifest()
    write(site, {"__pycache__/x.pyc": ""})
    assert manifest() == first
    write(site, {"solver-1.0.dist-info/RECORD": "two"})
    rebuilt = manifest()
    (site / "solver-1.0.dist-info").rename(site / "solver-1.1.dist-info")
    assert len({first, rebuilt, manifest()}) == 3


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_program_depends_on_its_shared_libraries(tmp_path):
    write(tmp_path, {"a.c": "int f(void) { return 0; }", "b.c": "int f(void); int main() { f(); }"})
    build = "mkdir lib; cc -shared -o lib/libf.so a.c && cc -o a.out b.c -Llib -lf"
    subprocess.run(build, shell=True, cwd=tmp_path, check=True)
    found = local(tmp_path, ["env", "./a.out"], LD_LIBRARY_PATH=f"{tmp_path}/lib")
    assert found == {"a.out", "lib/libf.so"}


def test_java_class_paths(tmp_path):
    code = ["lib/one.jar", "classes/a/Main.class", "more/two.jar"]
    write(tmp_path, dict.fromkeys([*code, "classes/ledger"], ""))
    with zipfile.ZipFile(tmp_path / "solver.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Class-Path: more/t\r\n wo.jar\r\n")
    words = ["/bin/true", "-cp", "lib/*:classes", "-jar", "solver.jar"]
    assert local(tmp_path, words) == {*code, "solver.jar"}


def test_digest_follows_content_alone(tmp_path):
    write(tmp_path, {"data/a": "1", "data/deep/b": "2"})
    folder, file = tmp_path / "data", tmp_path / "data/deep/b"
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    seen = [digest(str(folder))]
    os.utime(file, (1, 1))
    assert digest(str(folder)) == seen[0]
    file.write_text("3")
    os.utime(file, (1, 1))
    seen.append(digest(str(folder)))
    file.rename(folder / "b")
    seen.append(digest(str(folder)))
    assert len(set(seen)) == 3
    assert digest(str(file)) == digest(str(tmp_path / "other")) != digest(str(folder / "a"))
