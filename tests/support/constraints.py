"""Random graph classes and knowledge, with reference semantics independent of distbn."""

import functools
import itertools
import random

import distbn
from distbn.model.local_scores import Coverage, LocalScores
from tests.support.reference import compute_score, create_families, enumerate_dags, list_subsets

NAMES = "ABCDEFGHIJKL"
PAIR_KINDS = ("required", "forbidden", "adjacent", "non_adjacent", "ancestors", "non_ancestors")
KINDS = (*PAIR_KINDS, "tiers", "max_parents", "within", "max_degree")
CLASSES = ("dag", "chordal", "forest", "tree")
ONE_WORKER = distbn.RuntimeOptions(workers=1, runtime="local")


@functools.cache
def compute_graph_features(dag):
    """The arcs, edges, v-structures and paths of a DAG."""
    arcs = {(p, c) for c, parents in enumerate(dag) for p in parents}
    edges = frozenset(arcs | {(c, p) for p, c in arcs})
    pairs = (
        (c, pair) for c, parents in enumerate(dag) for pair in itertools.combinations(parents, 2)
    )
    paths = set(arcs)
    for middle, start, end in itertools.product(range(len(dag)), repeat=3):
        if (start, middle) in paths and (middle, end) in paths:
            paths.add((start, end))
    return arcs, edges, frozenset((c, pair) for c, pair in pairs if pair not in edges), paths


def is_statement_satisfied(dag, kind, value):
    arcs, edges, v_structures, paths = compute_graph_features(dag)
    match kind:
        case "required" | "forbidden":
            return (value in arcs) == (kind == "required")
        case "adjacent" | "non_adjacent":
            return (value in edges) == (kind == "adjacent")
        case "ancestors" | "non_ancestors":
            return (value in paths) == (kind == "ancestors")
        case "tiers":
            rank = {v: tier_index for tier_index, tier in enumerate(value) for v in tier}
            return all(rank[p] <= rank[c] for p, c in arcs if p in rank and c in rank)
        case "max_parents":
            return len(dag[value[0]]) <= value[1]
        case "within":
            return all(arc in value or arc[::-1] in value for arc in arcs)
        case "max_degree":
            return all(sum(v == end for end, _ in edges) <= value for v in range(len(dag)))
        case "max_clique":
            return max(map(len, dag)) < value
    is_forest = max(map(len, dag)) <= 1
    is_tree = is_forest and len(arcs) == len(dag) - 1
    return {"dag": True, "chordal": not v_structures, "forest": is_forest, "tree": is_tree}[value]


def satisfies_statements(dag, statements):
    return all(is_statement_satisfied(dag, kind, value) for kind, value in statements)


def create_random_statements(rng, count, name, kinds):
    pairs = list(itertools.permutations(range(count), 2))
    statements = [("class", name)]
    if name == "chordal" and rng.random() < 0.4:
        statements.append(("max_clique", rng.randint(1, 4)))
    for kind in kinds:
        order = rng.sample(range(count), count)
        value = {
            "tiers": (tuple(order[:1]), tuple(order[1:3]), tuple(order[3 : rng.randint(4, count)])),
            "max_parents": (order[0], rng.randint(0, 1)),
            "within": tuple(rng.sample(pairs, len(pairs) // 2)),
            "max_degree": rng.randint(1, 3),
        }.get(kind, rng.choice(pairs))
        if kind not in dict(statements) or (kind in PAIR_KINDS and (kind, value) not in statements):
            statements.append((kind, value))
    return statements


def build_constraint_options(statements):
    """Return the keyword arguments of `learn` for `statements`."""
    by_kind = dict(statements)
    knowledge = {
        kind: convert_to_names([v for k, v in statements if k == kind]) for kind in PAIR_KINDS
    }
    knowledge["tiers"] = convert_to_names(by_kind.get("tiers", ()))
    knowledge["max_parents"] = {NAMES[v[0]]: v[1] for k, v in statements if k == "max_parents"}
    within = convert_to_names(by_kind["within"]) if "within" in by_kind else None
    limits = by_kind.get("max_clique"), by_kind.get("max_degree")
    return {
        "graph_class": distbn.GraphClass(by_kind["class"], *limits, within),
        "knowledge": knowledge,
    }


def convert_to_names(lists):
    return [[NAMES[v] for v in members] for members in lists]


def create_equivalent_scores(seed, count, max_parents=None):
    """Return score-equivalent scores of every parent set; an odd `seed` adds further ties."""
    rng = random.Random(seed)
    draw = rng.randint if seed % 2 else rng.uniform
    set_scores = {
        members: draw(-3, 3) if len(members) > 1 else -20 for members in list_subsets(range(count))
    }
    return [
        {
            parents: float(
                sum(set_scores[tuple(sorted((v, *subset)))] for subset in list_subsets(parents))
            )
            for parents in list_subsets(set(range(count)) - {v}, max_parents)
        }
        for v in range(count)
    ]


def build_local_scores(scores):
    return LocalScores(
        tuple(NAMES[: len(scores)]), create_families(scores), "given", Coverage(None)
    )


def create_score_function(scores):
    return lambda child, parents: scores[NAMES.index(child)][tuple(map(NAMES.index, parents))]


def create_dummy_columns(count):
    return {name: ["x", "y", "y", "x"] for name in NAMES[:count]}


def rank_dags(scores):
    return sorted(
        ((compute_score(scores, dag), dag) for dag in enumerate_dags(len(scores))), reverse=True
    )
