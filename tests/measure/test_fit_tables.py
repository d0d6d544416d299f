import pytest

import symrates
from symrates.measure.table import read_table

CLEAN = "n,error\n100,12.5\n1000,1.25\n10000,0.125\n100000,0.0125\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def fit(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return symrates.fit(path, **{"x": "n", "y": "error", **options})

    return read


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "semicolons and points": CLEAN.replace(",", ";"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "accented title": "Résultats\n" + GERMAN,
    "title with the names": "error against n\nrun 3, seed 1\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,\n  \n"),
    "loose names": CLEAN.replace("n,error", " N , Error "),
    "spaces": CLEAN.replace(",", " , "),
    "aligned": "# " + CLEAN.replace(",", "   ").replace("\n", "\n  "),
    "index and trailing comma": "".join(f"{i},{s},\n" for i, s in enumerate(CLEAN.split())),
    "grouped by commas": 'n,error\n100,12.5\n"1,000",1.25\n"10,000",0.125\n"100,000",1.25E-02',
    "grouped by points": "n;error\n100;12,5\n1.000;1,250\n10.000;0,125\n100.000;0,0125",
    "grouped by spaces": "n;error\n100;12,5\n1 000;1,25\n10\xa0000;0,125\n100'000;1,25e−2",
    "typeset": "n,error\n10²,1.25D+01\n10^3,1.25\n10^{4},1/8\n100000,1.25×10⁻²",
    "LaTeX": r"""\begin{tabular}{ll} \toprule
        $n$ & error \\ \midrule
        $10^2$ & 12.5 \\
        1000 & 1.25 \\ \hline
        10000 & $1.25 \times 10^{-1}$ \\
        100000 & 0.0125 \\
        \bottomrule
        \end{tabular}""",
    "per cent": "n,error\n100,1250%\n1000,125 %\n10000,12.5%\n100000,1.25%",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it(fit, form):
    result = fit(SAVED[form])
    assert result.skipped == ()
    assert result.only.slope.curve.sizes.tolist() == [100, 1000, 10000, 100000]
    assert result.only.slope.curve.means.tolist() == pytest.approx([12.5, 1.25, 0.125, 0.0125])


def test_unusable_rows_are_named_by_their_lines(fit):
    rows = [
        "A title",
        "note,n,error",
        '"two\nlines",100,12.5',
        '5" disk,1000,1.25',
        "",
        "a,1000,n/a",
        "a,,1",
        "a,0,1",
        "a,1000,-1",
        "a,1000,1,25",
        "a,1000,inf",
        "a,100²,1",
        "a,10000,0.125",
        "Total,11100,13.875",
    ]
    result = fit("\n".join(rows))
    assert result.measured_beta == pytest.approx(1)
    assert {skipped.reason: skipped.rows for skipped in result.skipped} == {
        "the number of cells differs from the header's": (11,),
        "this row sums up the others": (15,),
        "n is missing or not a finite number": (8, 13),
        "error is missing or not a finite number": (7, 12),
        "n is not positive": (9,),
        "error is negative": (10,),
    }
    assert "3 used, 8 skipped" in str(result)


def test_an_ambiguous_number_needs_the_decimal_mark(fit):
    table = "n;error\n100;40\n1.000;20\n10.000;10\n"
    with pytest.raises(symrates.InputError, match=r"line 3: 1\.000 may have"):
        fit(table)
    assert fit(table, decimal=",").only.slope.window == (100, 10000)
    assert fit(table, decimal=".").only.slope.window == (1, 100)


def test_letter_case_tells_columns_apart_where_it_must(fit):
    table = "N,n,error\n1,1,1\n10,100,0.01\n100,10000,0.0001\n"
    assert fit(table).measured_beta == pytest.approx(1)
    assert fit(table, x="N").measured_beta == pytest.approx(2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header line"),
        ("n,error\n", "no rows"),
        ("Title, with a comma\nn,errors\n1,2\n", "did you mean errors"),
        ("n,error,error\n1,2,3\n", "2 columns are named error"),
        (CLEAN + '5,"2\n6,3\n', "line 6 is never closed"),
        (b"PK\x03\x04\x00\x00\x9c\x81", "save the table as CSV"),
        (CLEAN.encode("utf-16"), "line 1 is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        (("\nRésultats\n" + GERMAN).encode("cp1252"), "line 2 is not UTF-8"),
        ("n,error\n1,x\n", "no row can be used"),
        ("n,error\n1,1\n2,1\n", "at least 3 different sizes"),
    ],
)
def test_a_table_that_cannot_be_used(fit, content, message):
    with pytest.raises(symrates.InputError, match=message):
        fit(content)


@pytest.mark.parametrize("last", ["", "5,failed\n"])
@pytest.mark.parametrize("form", [str, lambda text: text.replace(",", ";").replace(".", ",")])
def test_leading_zeros_cost_no_digits(fit, form, last):
    rows = "n,error\n1,0.0000000000000199\n10,0.00000000000000199\n100,0.000000000000000199\n"
    means = fit(form(rows + last)).only.slope.curve.means
    assert means.tolist() == pytest.approx([1.99e-14, 1.99e-15, 1.99e-16], rel=1e-12, abs=0)


def test_all_the_other_columns(tmp_path):
    (path := tmp_path / "wide.csv").write_text(",a,Y,name\n0,-1.5,1,u\n1,,2,v\n2,3,3,w\n")
    table = read_table(path, ["y"], others=True)
    assert list(table.columns) == ["y", "a", "name"]
    usable = table.finite(["y", "a"])
    assert usable.columns["a"].tolist() == [-1.5, 3] and usable.skipped[0].rows == (3,)
