import gzip
import random
import re

import pytest

from distbn.errors import InputError
from distbn.formats.jkl import read_jkl, write_jkl
from distbn.model.families import build_families_from_mappings
from distbn.model.local_scores import Coverage, LocalScores

TEXT = "3\n0 2\n-4.5 0\n-1.25 2 2 1\n1 1\n-2 0\n2 2\n-3e-1 1 0\n+7. 0\n"
SCORES = [{(): -4.5, (1, 2): -1.25}, {(): -2.0}, {(0,): -0.3, (): 7.0}]


def convert_to_mappings(scores):
    families = scores.families
    return [
        {families.get_parents(f): families.scores[f] for f in range(*families.offsets[v : v + 2])}
        for v in range(families.variable_count)
    ]


def read_naively(data):
    """Return the names and scores, or raise any exception if the file is invalid."""
    text = re.sub(r"(?<!\S)#.*", "", data.decode("utf-8-sig"))
    lines = [words for line in text.split("\n") if (words := line.split())]
    [count], blocks = lines.pop(0), {}
    for _ in range(int(count)):
        name, sets = lines.pop(0)
        assert name not in blocks
        assert sets.isdigit()
        blocks[name] = [lines.pop(0) for _ in range(int(sets))]
    assert count.isdigit()
    assert blocks
    assert not lines
    names, scores = list(blocks), []
    for name, block in blocks.items():
        scores.append({})
        for score, size, *parents in block:
            assert size == str(len(set(parents) - {name})) == str(len(parents))
            assert abs(float(score)) <= 1e100
            scores[-1][tuple(sorted(map(names.index, parents)))] = float(score)
        assert len(scores[-1]) == len(block) > 0
    return tuple(names), scores


def create_random_scores(names, seed):
    rng = random.Random(seed)
    mappings = []
    for child in range(len(names)):
        others = [v for v in range(len(names)) if v != child]
        sets = [sorted(rng.sample(others, rng.randint(0, min(4, len(others))))) for _ in range(9)]
        mappings.append({tuple(s): rng.gauss(0, 1) * 10 ** rng.randint(-9, 20) for s in sets})
    return LocalScores(tuple(names), build_families_from_mappings(mappings), "bic", Coverage(4))


@pytest.fixture
def read_scores(tmp_path):
    def write_and_read(content):
        (tmp_path / "a.jkl").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_jkl(tmp_path / "a.jkl")

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        gzip.compress(TEXT.encode()),
        "\ufeff" + TEXT.replace("\n", "\r\n").strip(),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", " \t ").replace("\n", " \n\n  "),
        "# Method: x\n" + TEXT.replace("1 1\n", "#time 2\n1 1 # note\n"),
        TEXT.replace("-4.5", "-4.5" + "0" * 60),
    ],
)
def test_dialects_yield_identical_scores(read_scores, content):
    scores = read_scores(content)
    assert convert_to_mappings(scores) == SCORES
    assert scores.families.scores.tolist() == [-1.25, -4.5, -2, 7, -0.3]
    assert (scores.variables, scores.score) == (("0", "1", "2"), "given")
    assert scores.coverage == Coverage(None)
    assert "5 parent sets" in scores.notes[0]


@pytest.mark.parametrize(
    "names",
    [("2", "10"), ("007", "7.0"), ("κB", "a#b"), ("eightchr", "eightchrs"), ("x" * 50, "x")],
)
def test_read_jkl_preserves_names(read_scores, names):
    a, b = names
    scores = read_scores(f"2\n{a} 1\n-1 1 {b}\n{b} 2\n-2 0\n-1 1 {a}\n")
    assert scores.variables == names
    assert convert_to_mappings(scores) == [{(1,): -1}, {(): -2, (0,): -1}]
    with pytest.raises(InputError, match="line 3: the parent"):
        read_scores(f"2\n{a} 1\n-1 1 {b}é\n{b} 1\n-2 0\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TEXT, " \n", "empty"),
        ("3\n0", "three\n0", "line 1: expected the number of variables"),
        ("3\n0", "99999999999\n0", "line 9: the file ends after 3 of"),
        ("3\n0", "2\n0", "line 7: the file continues"),
        ("+7. 0\n", "", "line 8: the file ends after 1 of the 2 parent sets"),
        ("0 2\n", "0 1\n", "line 4: expected a variable's name.*declared for '0'"),
        ("1 1\n-2 0\n", "1 0\n", "line 5: variable '1' has no parent set"),
        ("1 1\n", "0 1\n", "line 5: variable '0' is listed twice"),
        ("2 2 1", "3 2 1", "line 4: expected a score"),
        ("-4.5 0", "-4.5", "line 3: expected a score"),
        ("2 2 1", "2 2 3", "line 4: the parent '3'"),
        ("2 2 1", "2 2 2", "line 4: a parent is repeated"),
        ("2 2 1", "2 2 0", "line 4: a variable is its own parent"),
        ("-4.5 0", "# note\n\n-4.5 2 1 2", "line 6: this parent set is listed twice"),
        *(("-3e-1", bad, "line 8: the score") for bad in ("nan", "-inf", "1e999", "1,5", "1_5")),
    ],
)
def test_read_jkl_error_names_line(read_scores, old, new, message):
    with pytest.raises(InputError, match=message):
        read_scores(TEXT.replace(old, new))


@pytest.mark.slow
def test_read_jkl_matches_naive_reader_on_corrupt_files(read_scores):
    rng = random.Random(0)
    fragments = [
        *(bytes([byte]) for byte in b"0012  \n\n#-.ex\xff"),
        b"",
        b"",
        b"\n-1 0",
        b"9" * 40,
    ]
    accepted_count = 0
    for _ in range(3000):
        data = bytearray(TEXT.encode())
        for _ in range(rng.randint(1, 3)):
            offset = rng.randrange(len(data))
            data[offset : offset + rng.randint(0, 2)] = rng.choice(fragments)
        try:
            expected = read_naively(bytes(data))
        except AssertionError, ValueError, IndexError:
            with pytest.raises(InputError):
                read_scores(data)
        else:
            scores = read_scores(data)
            assert (scores.variables, convert_to_mappings(scores)) == expected
            accepted_count += 1
    assert accepted_count > 100


@pytest.mark.parametrize("name", ["out.jkl", "out.jkl.gz"])
@pytest.mark.parametrize(
    "names", [["only"], ["a b", '"', "#", "κ\nB", "0"], [*map(str, range(130))]]
)
def test_scores_round_trip_exactly(tmp_path, name, names):
    scores = create_random_scores(names, seed=1)
    write_jkl(scores, tmp_path / name)
    actual = read_jkl(tmp_path / name)
    assert (actual.variables, convert_to_mappings(actual)) == (
        scores.variables,
        convert_to_mappings(scores),
    )


def test_write_jkl_uses_indices_as_names(tmp_path):
    scores = LocalScores(
        ("a b", "c", "d"), build_families_from_mappings(SCORES), "bic", Coverage(None)
    )
    write_jkl(scores, tmp_path / "out.jkl")
    expected = "3\n0 2\n-1.25 2 1 2\n-4.5 0\n1 1\n-2.0 0\n2 2\n7.0 0\n-0.3 1 0\n"
    assert (tmp_path / "out.jkl").read_text() == expected


def test_names_file_applies_only_when_digest_matches(tmp_path):
    path = tmp_path / "out.jkl"
    write_jkl(create_random_scores("abc", 0), path)
    for other in (path, tmp_path / "out.jkl.gz"):
        with pytest.raises(InputError, match="exists already"):
            write_jkl(create_random_scores("xyz", 1), other)
    assert read_jkl(path).variables == ("a", "b", "c")
    path.write_text(TEXT)
    assert read_jkl(path).variables == ("0", "1", "2")
    assert "does not match" in read_jkl(path).notes[1]
    path.unlink()
    write_jkl(create_random_scores("xyz", 1), path)
    assert read_jkl(path).variables == ("x", "y", "z")
