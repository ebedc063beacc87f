# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench._formats import make_events, random_events

pytestmark = pytest.mark.filterwarnings("error")

EVENTS = random_events(2000, (240, 180), start=3811, gap=20)


def rows(row, end="\n", events=EVENTS):
    return "".join(
        row.format(t=t, x=x, y=y, p=p, s=t / 1e6, ms=t / 1e3, sign=2 * p - 1, on=bool(p), i=i) + end
        for i, (t, x, y, p) in enumerate(events.tolist())
    )


CLEAN = rows("{t},{x},{y},{p}")
SPELLINGS = {
    "no header": CLEAN,
    "semicolons": "t;x;y;p\n" + rows("{t};{x};{y};{p}"),
    "tabs": "T\tX\tY\tP\n" + rows("{t}\t{x}\t{y}\t{p}"),
    "aligned": "  time   x   y polarity\n" + rows("{t:8} {x:4} {y:4}  {p} "),
    "spaces after commas": "t, x, y, p\n" + rows("{t}, {x}, {y}, {p}"),
    "another order": "Polarity,Y,Timestamp,X\n" + rows("{p},{y},{t},{x}"),
    "another order, no header": rows("{x},{y},{p},{t}"),
    "partly foreign header": "Zeit;y;x;Vorzeichen\n" + rows("{t};{y};{x};{p}"),
    "header in a comment": "# made today\n# columns: y x t p\n" + rows("{y},{x},{t},{p}"),
    "titles": "Event Stream of 2024-01-05, take 3\n240 180\n\nt x y p\n" + rows("{t} {x} {y} {p}"),
    "comments between": rows("{t},{x},{y},{p} # one\n% two"),
    "windows": "\ufefft,x,y,p\r\n" + rows("{t},{x},{y},{p}", "\r\n") + ",,,\r\n\r\n",
    "old mac": rows("{t},{x},{y},{p}", "\r"),
    "blank rows": "\n\n" + rows("{t},{x},{y},{p}\n  \n"),
    "no last line end": CLEAN[:-1],
    "trailing commas": "t,x,y,p,\n" + rows("{t},{x},{y},{p},"),
    "quoted": '"t","x","y","p"\n' + rows('"{t}","{x}","{y}","{p}"'),
    "seconds": rows("{s:.9f} {x} {y} {p}"),
    "decimal commas": "sep=;\n" + rows("{s:.6f};{x};{y};{p}").replace(".", ","),
    "unit in the header": "x y time [ms] p\n" + rows("{x} {y} {ms} {p}"),
    "nanoseconds": "t_ns,x,y,p\n" + rows("{t}000,{x},{y},{p}"),
    "savetxt": rows("{t:.18e} {x:.18e} {y:.18e} {p:.18e}"),
    "floats": rows("{t}.0,{x}.0,{y}.0,{p}.0"),
    "signs": rows("{t},{x},{y},{sign:+}"),
    "booleans": rows("{t},{x},{y},{on}"),
    "pandas": ",t,x,y,p\n" + rows("{i},{t},{x},{y},{p}"),
    "pandas without names": "0,1,2,3\n" + CLEAN,
    "extra columns": "t,camera,x,y,p,note\n" + rows('{t},"left, front",{x},{y},{p},ok'),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return nj.read_events(tmp_path / "a.csv", **options)

    return read_text


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_as_people_save_it(read, spelling):
    assert np.array_equal(read(SPELLINGS[spelling]), EVENTS)


def test_a_still_start_does_not_mislead(read):
    """At first only y rises, and the time is as constant as a polarity could be."""
    i = np.arange(20_000)
    events = make_events(i // 5000 * 1001, i % 97, i // 97, i % 2)
    assert np.array_equal(read(rows("{s:.6f} {x} {y} {p}", events=events)), events)


def test_seconds_since_1970_keep_their_microseconds(read):
    events = read("1633953690.975951 1 2 0\n1633953690.9759525 0 1 1\n", columns="t,x,y,p")
    assert events["t"].tolist() == [1633953690975951, 1633953690975953]


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("1,2,3,0\n4,5,6,1\n", "columns", "t,x,y,p"),
        (rows("{i},{t},{x},{y},{p}"), "columns", "_,t,x,y,p"),
        (rows("{t},{x},{y}"), "columns", "t,x,y"),
        (rows("{ms},{x},{y},{p}"), "time_unit", "ms"),
        (rows("1633953690{t:09},{x},{y},{p}"), "time_unit", "ns"),
    ],
    ids=["all rise", "five", "three", "milliseconds", "nanoseconds"],
)
def test_doubt_names_the_option_that_settles_it(read, text, option, value):
    with pytest.raises(ValueError, match=f"ambiguous.*--{option.replace('_', '-')}"):
        read(text)
    assert len(read(text, **{option: value})) == text.count("\n")


def test_a_short_table_with_three_decimals_is_seconds_with_a_warning(read):
    with pytest.warns(UserWarning, match="ambiguous.*--time-unit"):
        assert read("t,x,y,p\n0.001,1,2,0\n0.002,3,4,1\n")["t"].tolist() == [1000, 2000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,x,y,p\n1,x,3,0\n" + CLEAN, "offset 8: line 2.*not a number"),
        ("#DIV/0!,2,3,0\n" + CLEAN, "line 1.*not a number"),
        ("1,#N/A,3,0\n" + CLEAN, "line 1.*not a number"),
        ("1,2,0\n" + CLEAN, "offset 0: line 1.*missing"),
        (CLEAN + "99999,1,2,2\n", "line 2001.*polarity"),
        (CLEAN + "99999,-1,2,1\n", "line 2001.*negative"),
        (CLEAN + "99999,1,2,1,7\n", "line 2001.*more than"),
        (CLEAN + "nan,1,2,1\n", "line 2001"),
        (CLEAN + "99999.5,1,2,1\n", "line 2001.*--time-unit"),
        ("Nothing but words.\n", "no rows of events"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_row_is_named(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_missing_polarity_is_not_passed_over(read):
    with pytest.warns(UserWarning, match="no column of polarities"):
        assert read("t,x,y\n" + rows("{t},{x},{y}"))["p"].all()


def test_a_last_time_that_lost_digits_is_dropped(read):
    with pytest.warns(UserWarning, match="cut off in its last line"):
        assert np.array_equal(read(rows("{x},{y},{p},{t}")[:-2]), EVENTS[:-1])
