"""Run by file path: loads this folder as a package without leaving it on `sys.path`."""

import os
import sys

if __name__ == "__main__":
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    package = sys.modules["_paretune"] = type(sys)("_paretune")
    package.__path__ = [folder]
    __import__("_paretune.guardian", fromlist=["main"]).main(int(sys.argv[1]))
