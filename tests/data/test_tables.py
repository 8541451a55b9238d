import gzip
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets

from rbm_tutor.data import as_dataset, limits, load, tables

X = [[0.5, 1, 0], [0.25, 0, 1], [1, 1, 0], [0, 0, 0.75]]
Y = [2, 0, 2, 1]
BARE = "0.5,1,0\n0.25,0,1\n1,1,0\n0,0,0.75\n"
NAMED = "a,b,c,label\n0.5,1,0,2\n0.25,0,1,0\n1,1,0,2\n0,0,0.75,1\n"
FRAME = pd.DataFrame(X, columns=list("abc")).assign(label=Y)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, *arguments, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, *arguments, **options)

    return read


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.mkdir("survey")
        archive.writestr("survey/table.csv", text)
        archive.writestr("__MACOSX/survey/._table.csv", b"\0\5")
    return file.getvalue()


HABITS = {
    "clean": lambda t: t,
    "tabs": lambda t: t.replace(",", "\t"),
    "aligned": lambda t: "  " + t.replace(",", " \t  "),
    "bars": lambda t: t.replace(",", " | "),
    "spaces after commas": lambda t: t.replace(",", ", "),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "decimal commas among spaces": lambda t: t.replace(",", " ").replace(".", ","),
    "quoted decimal commas": lambda t: re.sub(r"([^,\n]+)", r'"\1"', t).replace(".", ","),
    "title": lambda t: "My data\nTaken on 3 May, 2024\n\n" + t,
    "padded title": lambda t: '"Results, final",,,\n,,,\n' + t,
    "Excel's hint": lambda t: "sep=;\n" + t.replace(",", ";"),
    "comments": lambda t: "# made by a script\n" + t + "# 1,1,1\n",
    "blank rows": lambda t: t.replace("\n", "\n\n,,\n"),
    "trailing separators": lambda t: t.replace("\n", ",,\n"),
    "one trailing separator": lambda t: t.rstrip() + ",",
    "Windows": lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda t: t.replace("\n", "\r"),
    "Western Windows": lambda t: ("Données\n" + t).encode("cp1252"),
    "UTF-16": lambda t: t.encode("utf-16"),
    "UTF-16 without a mark": lambda t: t.encode("utf-16-be"),
    "gzip": lambda t: gzip.compress(t.encode("utf-16")),
    "zip": zipped,
    "code fence": lambda t: f"```csv\n{t}```\n",
    "full-width digits": lambda t: t.replace("0.25", "０．２５"),
    "truth": lambda t: t.replace(",1,", ",TRUE,").replace(",0,", ",False,"),
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_table_as_people_save_it_equals_a_clean_one(habit, read):
    bare, named = read(HABITS[habit](BARE)), read(HABITS[habit](NAMED))
    assert (bare.x.tolist(), bare.y) == (X, None)
    assert (named.x.tolist(), named.y.tolist(), named.label_names) == (X, Y, None)


@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(),
        FRAME.set_axis([7, 7, 3, 9]).to_csv(),
        FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
        FRAME.to_string(),
        FRAME.to_csv(index_label=False, quoting=2, sep=" "),  # as R writes
        FRAME.set_axis([0, 1, 2, "Class"], axis=1).to_csv(),
        FRAME.assign(sample_id=["#1", "b, c", "4", "d"]).to_csv(index=False),
        NAMED.replace("a,b", '"two\nlines",b'),
        NAMED.replace("label\n", "label\nm,m,kg,none\n"),
        "# " + NAMED.replace(",", " "),  # as numpy.savetxt writes
    ],
)
def test_indices_and_ids_are_left_out(text, read):
    data = read(text)
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)


def test_a_measure_named_like_an_id_stays(read):
    assert read("index,has_id,\u00e9\n" + BARE).x.tolist() == X
    assert read("a,,c\n5,7,9\n6,200,3\n").x.tolist() == [[5, 7, 9], [6, 200, 3]]


def test_a_guess_about_words_is_announced(read):
    text = "ann,0,1,0,dog\nbob,1,1,0,cat\ncat,1,0,1,dog\n"
    with pytest.warns(UserWarning, match="was taken as") as guesses:
        data = read(text)
    assert len(guesses) == 2
    for same in (data, read(text, label=-1, ignore=0)):
        assert same.x.tolist() == [[0, 1, 0], [1, 1, 0], [1, 0, 1]]
        assert (same.y.tolist(), same.label_names) == ([1, 0, 1], ("cat", "dog"))


def test_spellings_of_a_label(read):
    assert read("a,label\n0,caf\u00e9\n1, cafe\u0301\n").label_names == ("caf\u00e9",)
    with pytest.warns(UserWarning, match="'Cat' and 'cat' are counted as two"):
        read("a,label\n0,Cat\n1,cat\n")
    with pytest.warns(UserWarning, match="'cafÃ©' and 'café' are counted as two"):
        read("a,label\n0,cafÃ©\n1,café\n")


DIGITS = "".join(f"{y}{',0' * 58}{',200' * 5},{y + 1}\n" for y in (5, 0, 4))


@pytest.mark.parametrize(
    ("text", "message", "options", "first_row"),
    [
        ("0,1\n1,0\n1,1\n", "header=True or header=False", {"header": False}, [0, 1]),
        ("1,250;3\n2,500;4\n", "decimal=','", {"decimal": ","}, [1.25, 3]),
        ("1.250\t255\n7\t400\n", "decimal='.'", {"decimal": "."}, [1.25, 255]),
        ("a,class,label\n1,0,1\n", "label='class' or label='label'", {"label": "class"}, [1, 1]),
        ("x,y\n1,0\n", "label=False", {"label": False}, [1, 0]),
        ("a,target\n1,0.5\n", "label=False", {"label": False}, [1, 0.5]),
        ("a,label\n1,1\n0,2\n1,F\n", "label=", {"label": "label"}, [1]),
        ("2024\n" + BARE, "skip=1", {"skip": 1}, X[0]),
        ("a,b,c,d,label\n0,1,1,0\n", "5 names.*skip=1", {"skip": 1, "label": 3}, [0, 1, 1]),
        ("a,b,note,c\n0,1,ok,1\n1,0,ok,0\n", "ignore='note'", {"ignore": "note"}, [0, 1, 1]),
    ],
)
def test_an_ambiguity_names_the_argument_that_settles_it(text, message, options, first_row, read):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **options).x[0].tolist() == first_row


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NAMED.replace("0.25,0,", "\n0.25,,"), r"Line 4, column 2 \('b'\) is empty"),
        ("a,b,c\n0,1,\n1,1,\n", r"Line 2, column 3 \('c'\) is empty"),
        ("id,a,b\ns1,,\ns2,1,0\ns3,0,0\n", "Line 2, column 2 .* is empty"),
        ("id,a,b\ns1,NA,NA\ns2,1,0\ns3,0,0\n", "Line 2, column 2 .* holds 'NA'"),
        (BARE + "1,1\n", "Line 5 has 2 of 3 cells: column 3 is missing"),
        (BARE + "1,1,0,1\n", "Line 5 has 4 cells .* column 4"),
        ("1,1,0,1\n" + BARE, "Line 1 has 4 cells"),
        ("1,O,1\n" + BARE, "Line 1, column 2 holds 'O'"),
        (BARE + "#N/A,0,1\n", "Line 5, column 1 holds '#N/A'"),
        (BARE + "0,1e99,1\n", "Line 5, column 2 holds '1e99'"),
        (BARE + "0,1_0,1\n", "Line 5, column 2 holds '1_0'"),
        ("0,5;1\n0.5;0\n", "Line 2, column 1 holds '0.5'"),
        ("a\tb\tc\n1\t1 200\t7\n5\t2 100\t9\n", "Line 2, column 2 .* holds '1 200'"),
        (NAMED + "1,1,1,#DIV/0!\n", r"label in line 6, column 4 \('label'\) is missing"),
        ("id,a,b\ns1,0,1\ns2,1,0\nTotal,1,1\n", "Line 4 is a summary"),
        (BARE + '0,"1,0\n', "Line 5 opens a quotation"),
        ("0110\n1001\n0111\n101\n", "Line 4 has 3 of 4 cells"),
        ("0110\n1001\n0111\n10x1\n", "Line 4, column 3 holds 'x'"),
        ("shot,count\n0110,17\n1001,3\n", r"column 1 \('shot'\) are runs of bits"),
        ("a,b,c,d\n1,0,y,0\n0,1,maybe,1\n1,1,n,0\n", "Line 3, column 3 .* holds 'maybe'"),
        (BARE + "0,n,1\n", "Line 5, column 2 holds 'n'"),
        ('a,b\n1,"1,234.5"\n2,7.5\n', "Line 2, column 2 .* separators of thousands"),
        ("a,b\n1,(0.5)\n2,7.5\n", "Line 2, column 2 .* brackets"),
        (zipped(BARE)[:-9], "cut short"),
        ("", "no rows"),
        ("a,b,c\n", "no rows"),
        ("<!DOCTYPE html>\n1,2\n", "web page"),
        (b"\x01\x02\x00\xff" * 9 + b"\xfe" * 99, "zero byte"),
        (gzip.compress(BARE.encode())[:-9], "cut short"),
    ],
)
def test_a_fault_is_reported_where_it_is(text, message, read):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read(text)


BITS = np.random.default_rng(0).integers(2, size=(30, 6))
GREYS = np.random.default_rng(1).random((30, 9)).round(2)
CLASSES = np.arange(30) % 3


def csv(rows, header=False):
    return pd.DataFrame(rows).to_csv(header=header, index=False, float_format="%g")


@pytest.mark.parametrize(
    ("text", "message", "options", "first_row"),
    [
        (csv(np.r_[[[0, 1, 2, 4, 7, 9]], BITS]), "Line 1 .*header=True", {"header": True}, BITS[0]),
        (csv(np.r_[[[9, 4, 7, 2, 8, 5]], BITS]), "Line 1 .*header=True", {"header": True}, BITS[0]),
        ("400,500,600\n0,1,0\n", "Line 1 .*header=True", {"header": True}, [0, 1, 0]),
        (csv(np.r_[BITS, [BITS.sum(0)]]), r"Line 31 .*ignore=\[\]", {"ignore": []}, BITS[0]),
        ("7,0,1,0\n3,1,1,0\n", "label=0 .* ignore=0", {"label": 0}, [0, 1, 0]),
        ("7,0,1,0\n3,1,1,0\n", r"ignore=\[\]", {"ignore": []}, [7, 0, 1, 0]),
        (csv(np.insert(GREYS, 4, CLASSES, 1)), "column 5 .*label=4", {"label": 4}, GREYS[0]),
        (csv(np.c_[BITS, 9 * GREYS[:, 0]]), "column 7 .*ignore=6", {"ignore": 6}, BITS[0]),
        ("1,90,7\n2,80,9\n3,70,8\n", "ignore=0", {"ignore": 0}, [90, 7]),
        (csv(np.c_[np.arange(30) * 7, 99 * GREYS]), "ignore=0", {"ignore": 0}, 99 * GREYS[0]),
        (DIGITS, "label=(0|64)", {"label": 0}, [0] * 58 + [200] * 5 + [6]),
        (csv(BITS, ["viewerId", *"abcde"]), "ignore='viewerId'", {"ignore": 0}, BITS[0, 1:]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_unlike_the_rest_is_pointed_out(text, message, options, first_row, read):
    with pytest.warns(UserWarning, match=message):
        read(text)
    np.testing.assert_allclose(read(text, **options).x[0], first_row, rtol=1e-6)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_published_tables_load_in_silence(name, read):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).data
    for header in (True, False):
        data = read(frame.to_csv(index=False, header=header))
        np.testing.assert_allclose(data.x, frame, rtol=1e-6)


@pytest.mark.parametrize("name", ["userId", "userID", "user_id", "User ID"])
def test_an_id_is_known_by_the_last_word_of_its_name(name, read):
    data = read(csv(np.c_[BITS, CLASSES + 5], ["valid", "GRID", *"abcd", name]))
    assert data.x.tolist() == BITS.tolist()


def test_without_labels_every_named_column_is_a_unit(read):
    rows = np.c_[np.arange(30), BITS[:, :2], CLASSES]
    frame = pd.DataFrame(rows, columns=["id", "x", "y", "target"])
    for data in (read(frame.to_csv(), label=False), as_dataset(frame, label=False)):
        assert (data.x.tolist(), data.y) == (rows.tolist(), None)


def test_a_stray_row_is_pointed_out_without_labels_too(read):
    with pytest.warns(UserWarning, match="Line 1 is unlike"):
        read(csv(np.r_[[[9, 4, 7, 2, 8, 5]], BITS]), label=False)


def test_a_label_may_be_in_one_hot_columns(read):
    rows, names = np.c_[BITS, np.eye(3)[CLASSES]], [*"abcdef", "cat", "dog", "hen"]
    for data in (
        read(csv(rows), label=[6, 7, 8]),
        read(csv(rows, names), label=names[6:]),
        as_dataset(rows, label=range(-3, 0)),
        as_dataset(pd.DataFrame(rows > 0, columns=names), label=names[6:]),
    ):
        assert (data.x.tolist(), data.y.tolist()) == (BITS.tolist(), CLASSES.tolist())
    rows[4, 6] = 1
    with pytest.raises(ValueError, match=r"line 5, column 7 is not a single 1 among 0s"):
        read(csv(rows), label=[6, 7, 8])


@pytest.mark.parametrize("width", [2, 6, 400])
@pytest.mark.parametrize(("top", "line"), [("", "{}\n"), ("shots\n", '"{}",\r\n')])
def test_rows_of_bits_need_no_separator(width, top, line, read):
    rows = np.resize(np.r_[0, 1, BITS.ravel()], (9, width))
    data = read(top + "".join(line.format("".join(map(str, row))) for row in rows))
    assert data.x.tolist() == rows.tolist()


@pytest.mark.parametrize("letters", ["ny", "NY", "FT"])
@pytest.mark.parametrize("header", [False, [*"abcdef"]])
def test_columns_of_yes_and_no_as_letters(letters, header, read):
    cells = np.array([*letters])[BITS]
    for rows in (cells, np.c_[BITS[:, :5], cells[:, 5]], np.c_[cells[:, 0], BITS[:, 1:]]):
        assert read(csv(rows, header)).x.tolist() == BITS.tolist()


def test_letters_stay_names_and_labels(read):
    data = read("n,t,label\n0,1,y\n1,1,n\n")
    assert (data.x.tolist(), data.label_names) == ([[0, 1], [1, 1]], ("n", "y"))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize(("word", "rows"), [("é", 1), ("€5", 1), ("l’œuf", 9), ("Größe", 40_000)])
def test_a_letter_keeps_its_meaning_however_late_it_comes(encoding, word, rows, read):
    text = "a\tb\tlabel\n" + "0\t1\tA\n" * rows + f"1\t1\t{word}\n"
    assert read(text.encode(encoding)).label_names == ("A", word)


def test_names_in_another_encoding_do_not_stop_the_numbers(read):
    for encoding in ("shift_jis", "cp1251", "gbk"):
        assert read(("кот,пёс,ёж\n" + BARE).encode(encoding)).x.tolist() == X


def test_a_separator_is_suggested_only_where_it_helps(read):
    for text, options, mark in [(BARE.replace(",", ":"), {}, ":"), (BARE, {"separator": ";"}, ",")]:
        with pytest.raises(ValueError, match=f"Pass separator='{mark}'"):
            read(text, **options)
        assert read(text, separator=mark).x.tolist() == X
    for text in ("a,b\ncat,dog\nhen,fox\n", "a,b,c\n", "Dear reader\n", "a,b\n1,2 3\n4,5\n"):
        with pytest.raises(ValueError) as refusal:
            read(text)
        assert not re.search("(?i)pass (its )?separator", str(refusal.value))


def test_wrong_arguments_are_named(read):
    for options, message in [
        ({"label": "kind"}, "one of the columns: 'a', 'b'"),
        ({"label": 4}, "columns are 0 to 3"),
        ({"label": True}, "label must be"),
        ({"split": "test"}, "no test part"),
        ({"size": 8}, "size=.* does not apply to a table"),
        ({"header": 0}, "header must be True or False"),
        ({"separator": "::"}, "separator must be one of"),
        ({"skip": -1}, "skip must be at least 0"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            read(NAMED, **options)
    with pytest.raises(FileNotFoundError, match="neither a file"):
        load("absent.csv")
    with pytest.raises(TypeError, match="as_dataset"):
        load(FRAME)


def test_blocks_join_up_and_keep_their_line_numbers(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 1000)
    text = NAMED + NAMED.partition("\n")[2] * 199
    data = read(text)
    assert (data.x.tolist(), data.y.tolist()) == (X * 200, Y * 200)
    with pytest.raises(ValueError, match="Line 802, column 3"):
        read(text + "1,0,?,1\n")


def test_a_table_too_large_is_refused_from_its_first_block(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 10_000)
    monkeypatch.setattr(limits, "MOST_VALUES", 50_000)
    monkeypatch.setattr(tables, "parse", lambda *_: pytest.fail("It began to parse."))
    with pytest.raises(ValueError, match="GiB of memory"):
        read(BARE * 50_000)


@st.composite
def frames(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(3, 9)), draw(st.integers(4, 9))
    bits = random.integers(2, size=shape)
    x = draw(st.sampled_from([bits, bits > 0, 2 * bits - 1, random.random(shape).round(6)]))
    frame = pd.DataFrame(x)
    return (frame.add_prefix("v") if draw(st.booleans()) else frame), random.integers(
        12, size=len(x)
    )


@seeded
@given(frames(), st.data())
def test_what_pandas_writes_is_read_back(read, table, data):
    (frame, y), pick = table, lambda *options: data.draw(st.sampled_from(options))
    x, header = frame.to_numpy(np.float32), pick(True, False)
    if labelled := header and pick(True, False):
        frame.insert(pick(0, frame.shape[1]), pick("label", "Class", "y"), y)
    separator, decimal = pick(",.", ";,", ";.", "\t.", "\t,", " .")
    text = pick("", "Survey of bits\n\n") + frame.to_csv(
        sep=separator,
        decimal=decimal,
        header=header,
        index=header and pick(True, False),
        lineterminator=pick("\n", "\r\n", separator + "\n\n"),
    )
    result = read(text.encode(pick("utf-8", "utf-8-sig", "utf-16")))
    np.testing.assert_array_equal(result.x, x)
    assert result.y.tolist() == y.tolist() if labelled else result.y is None


@seeded
@given(frames(), st.booleans(), st.sampled_from(["", "NA", "x", "1..0", "inf"]), st.data())
def test_any_spoilt_cell_is_found(read, table, header, spoilt, data):
    frame = table[0].astype(str).add_prefix("c")
    i, j = (data.draw(st.integers(0, n - 1)) for n in frame.shape)
    frame.iloc[i, j] = spoilt
    # In the first line, a fault can also make it unclear whether that is the header.
    where = f"Line {i + 1 + header}, column {j + 1}" + "|Line 1 could be" * (i + header == 0)
    with pytest.raises(ValueError, match=where):
        read(frame.to_csv(header=header, index=False))


@pytest.mark.filterwarnings("ignore:The (text|labels|numbers)", "ignore:Line .* is unlike")
@seeded
@given(st.lists(st.sampled_from([*'0011.,,;\t \n\n\r"#-a', "label", "id", "\xff"]), max_size=40))
def test_any_text_gives_finite_rows_or_an_error_of_ours(read, pieces):
    try:
        data = read("".join(pieces))
    except ValueError as error:
        assert re.search(r"table.csv: (It|Line|The|In|No) ", str(error))
    else:
        assert data.x.numel() > 0 and data.x.isfinite().all()
