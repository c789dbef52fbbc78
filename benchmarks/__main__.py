"""Every speed comparison as one table: python -m benchmarks [TOPIC...]"""

import sys
from importlib import import_module

from benchmarks.timing import print_table

TOPICS = (
    "commands",
    "workflows",
    "models",
    "reading",
    "scores",
    "phase_space",
    "dendritic",
    "wavelets",
    "networks",
    "sofnn",
    "spatial",
)

if __name__ == "__main__":
    print_table(row for topic in sys.argv[1:] or TOPICS for row in import_module(f"benchmarks.{topic}").comparisons())
