"""Time ridged beside its peers, and print the ratios as Markdown."""

import argparse
from importlib import import_module

from benchmarks.tables import Options

SECTIONS = ["fits", "real", "awkward", "serving", "interfaces"]
SECTIONS += ["families", "sparse", "inference", "compare", "studies", "large"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--section", choices=SECTIONS, action="append", help="the default is all")
    parser.add_argument("--only", default="", help="run the jobs whose name contains this")
    parser.add_argument("--seed", type=int, default=0, help="for the generated data and the folds")
    arguments = parser.parse_args()
    for section in arguments.section or SECTIONS:
        print(f"\n## {section}\n")
        import_module(f"benchmarks.{section}").run(Options(arguments.only, arguments.seed))


if __name__ == "__main__":
    main()
