"""`python -m paretune.daemon`. People use `paretune daemon`, which starts this."""

import argparse
import gc
import os
import sys

from paretune.protocol.home import EXIT_HOME_TAKEN, Home


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--dormant", action="store_true", help="start no work until asked to")
    parser.add_argument("--private", action="store_true", help="exit when stdin closes")
    parser.add_argument("--log-stderr", action="store_true")
    parser.add_argument("--cluster", help="settings as JSON, or null; the home remembers them")
    options = vars(parser.parse_args())

    # Before numpy loads: the cores are the targets', so we and our workers use one thread each.
    env = dict(os.environ)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    gc.disable()  # until all is imported, which leaves no garbage
    from paretune.daemon.server.startup import HomeLocked, Options, run_daemon
    from paretune.daemon.store.database import StoreError

    try:
        run_daemon(Home(options.pop("home")), Options(**options), env)
    except HomeLocked as error:
        print(error, file=sys.stderr)
        sys.exit(EXIT_HOME_TAKEN)
    except (StoreError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
