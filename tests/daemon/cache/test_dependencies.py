import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from paretune.daemon.cache.dependencies import find_dependencies
from paretune.daemon.cache.digests import digest
from tests.daemon.runner.support import context


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def local(folder, words=(), declared=(), function=None, **env):
    found = find_dependencies(context(folder, function, **env), words, declared).needed
    assert all(map(os.path.isabs, found))
    return {os.path.relpath(path, folder) for path in found if path.startswith(str(folder))}


def test_a_command_depends_on_its_program_and_on_what_its_arguments_name(tmp_path):
    data = {"options.txt", "a b.cfg", "run.log", "presets/fast"}
    write(tmp_path, dict.fromkeys([*data, "bin/solver", "tables/one", "extra", "unnamed"], ""))
    words = ["solver", "--options=options.txt", "a b.cfg", "tables", "run.log", "extra", "."]
    words += ["{instance}", "/dev/null", "x" * 5000]
    found = find_dependencies(
        context(tmp_path, PATH="bin"), words, ["extra", "not-yet"], ["presets/fast", "slow"]
    )
    assert found.data == {str(tmp_path / name) for name in [*data, "tables"]}
    inputs = {str(tmp_path / name) for name in ("bin/solver", "extra", "not-yet")}
    assert set(found.needed) == found.data | inputs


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
