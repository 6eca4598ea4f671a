import gzip
import random
import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest

from distbn.errors import InputError
from distbn.formats.tables import limits, table_builder
from tests.support.parse_modes import PARSE_MODES, force_parse_mode

RNG = random.Random(0)
CELLS = {
    "breed": [RNG.choice(["grey", "red", "rosé"]) for _ in range(40)],
    "size": [round(RNG.gauss(20, 5), 2) for _ in range(40)],
    "pen": [RNG.choice(["007", "7", "12"]) for _ in range(40)],
}
ROWS = [",".join(map(str, row)) for row in zip(*CELLS.values(), strict=True)]
HEADER = "breed,size,pen\n"
BODY = "\n".join(ROWS) + "\n"
TEXT = HEADER + BODY


def insert_line(line_number, line):
    lines = TEXT.splitlines()
    return "\n".join([*lines[: line_number - 1], line, *lines[line_number - 1 :]]) + "\n"


DIALECTS = {
    "plain": TEXT,
    "gzip": gzip.compress(TEXT.encode()),
    "bom-crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r").strip(),
    "double-spaced": TEXT.replace("\n", "\r\r\n"),
    "tabs": TEXT.replace(",", "\t"),
    "hard-spaces": HEADER.replace(",", "\xa0") + BODY.replace(",", " "),
    "nul-padding": TEXT.replace(",", "\0,", 1).replace("red", "red\0"),
    "bars": TEXT.replace(",", "|"),
    "blanks": TEXT.replace(",", "  ").replace("\n", " \n"),
    "decimal-comma": TEXT.replace(",", ";").replace(".", ","),
    "sep-line": "sep=;\n" + TEXT.replace(",", ";"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in TEXT.splitlines()),
    "spaced-quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in TEXT.splitlines()),
    "padded": TEXT.replace(",", " , ").replace("red", "\xa0red"),
    "decomposed-accent": TEXT.replace("é", "e\u0301", 1),
    "title": "Herd; 2024\n\n" + TEXT,
    "padded-title": "Herd,,\nExported:,today,\n,,\n" + TEXT,
    "comment": "# made by a tool, version 2, today\n" + TEXT,
    "group-names": "Animal,,Place\n" + TEXT,
    "empty-rows": insert_line(5, "\n  \n,,") + ",,\n\n",
    "trailing-separator": TEXT.replace("\n", ",\n"),
    "trailing-separator-in-data": HEADER + BODY.replace("\n", ",\n"),
    "empty-first-column": "".join(f",{line}\n" for line in TEXT.splitlines()),
    "pandas-index": "," + HEADER + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS)),
    "r-row-names": HEADER + "".join(f'"{i + 1}",{row}\n' for i, row in enumerate(ROWS)),
}


@pytest.mark.usefixtures("each_parse_mode")
class TestTextTables:
    @pytest.mark.parametrize("variant", DIALECTS)
    def test_dialects_yield_identical_cells(self, load, variant):
        assert load(DIALECTS[variant]).cells == CELLS

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            ("", "empty"),
            (HEADER, "no rows"),
            (insert_line(8, "red,1.5"), "line 8: this row has 2 cells"),
            (insert_line(2, "red,1.5"), "line 2: this row has 2 cells"),
            (insert_line(8, '"a\nb",1.5,7\n\nred,1,5,7'), "line 11: this row has 4 cells"),
            (insert_line(8, 'red,1.5,"7'), "line 8: a quote is unclosed"),
            (insert_line(8, "red,about 2,7"), "line 8, column 'size': 'about 2'"),
            (insert_line(8, "red,-inf,7"), "column 'size': '-inf' is infinite"),
            (insert_line(2, ",kg,"), "line 2, column 'size': 'kg'"),
            (TEXT + "Total,812.5,\n", "row of totals"),
            ("a,b\nx,y\nx,z\nw,y\na,b\nw,z\n", "header is repeated"),
            ("breed,,pen\n" + BODY, "column 2 contains data but has no name"),
            ("breed,size\n" + BODY, "line 2: this row has 3 cells"),
            ("breed,size,size\n" + BODY, "more than one column is named 'size'"),
            (TEXT.encode() + b"caf\xe9,1.5,7\n", "not UTF-8, after 'caf'"),
            ("x," * 30_000 + "\n" + "1," * 30_000, "limit of 20,000 columns"),
            ("x" * 5_000_000, "line is longer than the limit"),
        ],
        ids=lambda value: ascii(value)[-25:],
    )
    def test_error_names_location(self, load, content, message):
        with pytest.raises(InputError, match=message):
            load(content)

    def test_quote_inside_cell_is_literal(self, load):
        loaded = load('nail,g\n5" long,a\n2",b\n2",a\n', header=True)
        assert loaded.cells["nail"] == ['5" long', '2"', '2"']

    def test_header_may_start_with_comment_marker(self, load):
        assert list(load("# of " + TEXT).cells) == ["# of breed", "size", "pen"]

    def test_titles_are_skipped_when_missing_is_category(self, load):
        assert load(DIALECTS["padded-title"], missing="category").cells == CELLS

    def test_short_header_is_rejected(self, load):
        text = "a,b\n" + "".join(f"{i + 0.5},{i % 2},{i % 3}\n" for i in range(20))
        with pytest.raises(InputError, match="line 2"):
            load(text)

    def test_first_row_is_data_when_header_absent(self, load):
        assert list(load(BODY).cells.values()) == list(CELLS.values())
        assert load("0,1,0\n1,1,0\n0,0,1\n").cells["v2"] == ["0", "0", "1"]
        assert load("0,,\n1,1,0\n0,0,1\n1,0,1\n1,1,0\n", missing="category").cells["v1"][0] == ""

    @pytest.mark.parametrize(
        "text",
        [
            "yes,red\nno,blue\nyes,red\nno,red\nyes,blue\n",
            "2019,2020\n1,2\n2,1\n",
            "0,1\n0,0\n1,1\n",
        ],
    )
    def test_ambiguous_first_row_requires_header_option(self, load, text):
        with pytest.raises(InputError, match=r"line 1: .* --header or --no-header"):
            load(text)
        first = text.split("\n")[0].split(",")
        assert list(load(text, header=True).cells) == first
        assert [cells[0] for cells in load(text, header=False).cells.values()] == first

    def test_column_indices_are_detected_as_header(self, load):
        assert load("0,1\n0.5,2.5\n-1.5,0.25\n").cells == {"0": [0.5, -1.5], "1": [2.5, 0.25]}

    def test_empty_cell_row_is_data_when_missing_is_category(self, load):
        loaded = load("a,b\nx,y\n,\n\nz,\n,\n", missing="category")
        assert loaded.cells == {"a": ["x", "", "z"], "b": ["y", "", ""]}

    @pytest.mark.parametrize(
        "text", ["2\n2 3\n3\n0 2\n1 0\n0 1\n", "v0\tv1 \n2 3\n0  2\n1\t0\n0 1 "]
    )
    def test_dat_reader_accepts_both_preambles(self, load, text):
        assert load(text, name="a.dat").cells == {"v0": ["0", "1", "0"], "v1": ["2", "0", "1"]}

    def test_dat_reader_keeps_first_row_when_arities_absent(self, load):
        assert load("A B\n1 1\n0 1\n1 0\n", name="a.dat").cells["A"] == ["1", "0", "1"]
        assert load("A B\n3 4\n0.5 1.5\n1.5 2.5\n", name="a.dat").cells["A"] == [3, 0.5, 1.5]

    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("2\n2 2\n3\n0 1\n1 0\n", "declares 3 rows but has 2"),
            ("A B C\n2 2 2\n0 0 0\n1 1 1\n0 1 2\n", "column 'C': it has 3 labels"),
        ],
    )
    def test_dat_reader_validates_declarations(self, load, text, message):
        with pytest.raises(InputError, match=message):
            load(text, name="a.dat")

    def test_row_limit_is_enforced(self, load, monkeypatch):
        monkeypatch.setattr(limits, "MAX_ROWS", 39)
        with pytest.raises(InputError, match="limit of 39 rows"):
            load(TEXT)


@pytest.mark.slow
def test_parse_modes_agree_on_corrupt_tables(load, monkeypatch):
    rng = random.Random(1)
    fragments = [
        *(bytes([byte]) for byte in b',,;\t\n\r"" 01.e-?#\0\xff'),
        b"",
        b"NA",
        b"1e999",
        b",,\n",
    ]
    samples = [text.encode() for text in DIALECTS.values() if isinstance(text, str)]
    accepted_count = 0
    for _ in range(300):
        data = bytearray(rng.choice(samples)[: rng.choice([30, 80, 2000, 2000])])
        for _ in range(rng.randint(1, 3)):
            offset = rng.randint(0, min(len(data), rng.choice([40, 2000])))
            data[offset : offset + rng.randint(0, 2)] = rng.choice(fragments)
        options = {"missing": rng.choice([None, "drop", "category"])}
        options["name"] = rng.choice(["a.csv", "a.dat"])
        results = []
        for mode in PARSE_MODES:
            with monkeypatch.context() as patch:
                force_parse_mode(patch, mode)
                try:
                    results.append(load(bytes(data), **options).cells)
                except InputError as error:
                    results.append(str(error) if b"\xff" not in data else "rejected")
        assert results[0] == results[1] == results[2], (bytes(data), options)
        accepted_count += isinstance(results[0], dict)
    assert accepted_count > 30


def test_multi_block_table_loads_without_importing_pandas(tmp_path):
    rows = "".join(f"{'ab'[i % 2]}{i // 90_000},{i}.5\n" for i in range(250_000))
    (tmp_path / "large.csv").write_text("label,value\n" + rows)
    (tmp_path / "small.csv").write_text(TEXT, encoding="utf-8")
    script = """if True:
        import sys, numpy
        from distbn.formats.tables.load import TableOptions, load_dataset
        load_dataset(sys.argv[1] + "/small.csv", TableOptions())
        label, value = load_dataset(sys.argv[1] + "/large.csv", TableOptions()).columns
        assert not {"pyarrow.compute", "pandas"} & {*sys.modules}
        i = numpy.arange(250_000)
        assert label.labels == ("a0", "a1", "a2", "b0", "b1", "b2")
        assert (label.codes == i % 2 * 3 + i // 90_000).all() and (value.values == i + 0.5).all()
    """
    subprocess.run(
        [sys.executable, "-c", script, tmp_path], check=True, cwd=Path(__file__).parents[3]
    )


@pytest.mark.parametrize("variant", ["#N/A", "<NA>", "\\N", ".", "NULL", "Null"])
def test_load_recognises_missing_markers_of_other_tools(load, each_parse_mode, variant):
    text = "x,g\n" + "".join(f"{variant if i == 5 else i + 0.5},a\n" for i in range(30))
    assert load(text, missing="drop").cells["x"] == [i + 0.5 for i in range(30) if i != 5]


def test_block_parser_retries_when_signal_cancels_read(load, monkeypatch):
    def cancel_once(*_):
        monkeypatch.undo()
        raise pyarrow.ArrowCancelled("received signal 15")

    monkeypatch.setattr(table_builder, "read_csv", cancel_once)
    assert load(TEXT).cells == CELLS


def create_long_table(last):
    return "x,n,g\n" + "".join(f"{i}.5,{7 * (i % 200) + 100},a\n" for i in range(400)) + last


@pytest.mark.usefixtures("each_parse_mode")
class TestCellsAfterSample:
    def test_non_numeric_cell_is_rejected_unless_column_ignored(self, load):
        with pytest.raises(InputError, match="line 402, column 'x': 'high' is not a number"):
            load(create_long_table("high,100,b\n"))
        assert list(load(create_long_table("high,100,b\n"), ignore="x").cells) == ["n", "g"]

    def test_zero_padded_integer_makes_column_categorical(self, load):
        assert load(create_long_table("1.5,0100,b\n")).cells["n"][-2:] == ["1493", "0100"]

    def test_thousands_separator_is_parsed(self, load):
        assert load(create_long_table('"1,234.5",100,b\n')).cells["x"][-2:] == [399.5, 1234.5]

    @pytest.mark.parametrize(
        ("last", "message"),
        [
            ('1.5,100,"b"c\n', "line 402: a quote"),
            ('1.5,100,"b\n2.5,100,c\n', "line 402: a quote"),
            ("x,n,g\n1.5,100,b\n", "line 402: the header is repeated"),
            ("\r\r\n,100,b\n", "first at line 404"),
            ('1.5,100,"b\nc"\n\n,100,b\n', "first at line 405"),
        ],
    )
    def test_error_names_line(self, load, last, message):
        with pytest.raises(InputError, match=message):
            load(create_long_table(last))


def test_null_is_label_and_spreadsheet_na_is_missing(load):
    text = "gene,g\nnull,a\n#N/A,b\nwild,a\nnull,b\n"
    assert load(text, header=True, missing="drop").cells["gene"] == ["null", "wild", "null"]


@pytest.mark.parametrize(
    ("above", "below", "location"),
    [
        ("Your pet?,How many?,Happy?\n", "", "line 2:"),
        ("", "Gesamt,91,60\n", "line 62:"),
        ("", "Mean,1,y\n", "line 62, column"),
    ],
)
def test_load_rejects_non_data_rows(load, above, below, location):
    rows = "cat,1,y\ndog,2,n\n" * 30
    assert load(f"Q1,Q2,Q3\nemu,7,y\n{rows}").dataset.row_count == 61
    with pytest.raises(InputError, match=f"{location}.*Remove it"):
        load(f"Q1,Q2,Q3\n{above}{rows}{below}")


def test_censored_numeric_column_is_not_inferred_categorical(load):
    text = "x,g\n" + "".join(f"{i / 7:.2f},a\n<0.1,b\n<0.1,a\n" for i in range(30))
    with pytest.raises(InputError, match=r"line 3, column 'x': '<0\.1' is not a number, though"):
        load(text)


@pytest.mark.parametrize(("extreme", "has_note"), [(-999, True), (999.9, True), (99, False)])
def test_notes_report_missing_value_code(load, extreme, has_note):
    notes = load({"x": [extreme, *(3.5 * i for i in range(25))]}).notes
    assert (f"missing-value codes: x ({extreme})" in notes) == has_note


def test_parenthesised_number_is_negative(load):
    text = 'profit,g\n"($1,200.50)",a\n$3.25,b\n(0.75),a\n'
    assert load(text).cells["profit"] == [-1200.5, 3.25, -0.75]
