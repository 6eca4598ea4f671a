"""The benchmark inputs. Each is a random network, from which `sample` generates a table."""

import itertools
import random
from typing import NamedTuple

TIME_LIMIT_SECONDS = 4

_STATES = ("no", "yes")
_MAX_TRUE_PARENTS = 4
_PARENT_WINDOW = 8


class InputSpec(NamedTuple):
    title: str
    rows: int
    variable_count: int
    max_parents: int


SMALL = InputSpec("Small", 5000, 13, 2)
LARGE = InputSpec("Large", 100_000, 30, 3)
# Each of 13 variables has 79 sets of up to two parents, and 794 of up to four.
MORE_SETS = InputSpec("10x parent sets", 5000, 13, 4)
SCALED_INPUTS = (
    InputSpec("10x rows", 50_000, 13, 2),
    InputSpec("10x variables", 5000, 130, 2),
    MORE_SETS,
)
INPUTS = (SMALL, *SCALED_INPUTS, LARGE)


def generate_random_network(variable_count: int) -> str:
    """Return BIF text. A variable's parents are among its `_PARENT_WINDOW` predecessors."""
    rng, lines = random.Random(0), ["network drawn { }"]
    declaration = f"type discrete [ {len(_STATES)} ] {{ {', '.join(_STATES)} }};"
    lines += [f"variable v{child} {{\n  {declaration}\n}}" for child in range(variable_count)]
    for child in range(variable_count):
        candidates = [f"v{parent}" for parent in range(max(0, child - _PARENT_WINDOW), child)]
        parents = rng.sample(candidates, min(child, rng.randint(1, _MAX_TRUE_PARENTS)))
        lines.append(f"probability ( v{child}{' | ' if parents else ''}{', '.join(parents)} ) {{")
        for configuration in itertools.product(_STATES, repeat=len(parents)):
            weights = [rng.expovariate(1) for _ in _STATES]
            probabilities = ", ".join(str(weight / sum(weights)) for weight in weights)
            lines.append(
                f"  ({', '.join(configuration)}) {probabilities};"
                if parents
                else f"  table {probabilities};"
            )
        lines.append("}")
    return "\n".join(lines) + "\n"
