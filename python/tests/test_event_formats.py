# SPDX-License-Identifier: GPL-3.0-or-later
import io
import json
import struct
import zipfile

import numpy as np
import pytest
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench import _formats as formats
from gnuradio.neurojscc.bench._formats import WRITERS, make_events, random_events

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read_bytes(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return nj.read_events(tmp_path / name, **options)

    return read_bytes


def written(name, count, **where):
    write, size = WRITERS[name]
    events = random_events(count, size, **where)
    return events, write(events, size)


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_real_files_give_their_known_events(shared):
    for name, expected in json.loads((shared / "formats/expected.json").read_text()).items():
        events = nj.read_events(shared / "formats" / name)
        assert len(events) == expected["events"], name
        assert events["p"].sum() == expected.get("on", 0), name
        if "first_txyp" in expected:
            assert list(events[0]) == expected["first_txyp"], name
            assert list(events[-1]) == expected["last_txyp"], name
    events = nj.read_events(shared / "mnist-dvs/mnist_0_scale04_0001.aedat")
    assert (len(events), *events[0], *events[-1]) == (15744, 0, 72, 67, 0, 2210588, 64, 61, 1)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_back_what_was_written(read, tmp_path, name):
    events, content = written(name, 70_001, gap=60)  # several buffers long
    assert np.array_equal(read(name.upper(), content), events)
    pieces = list(nj.iter_events(tmp_path / name.upper(), 10_000))
    assert len(pieces) > 4 and np.array_equal(np.concatenate(pieces), events)


@pytest.mark.parametrize("name", WRITERS)
def test_a_header_alone_is_an_empty_recording(read, name):
    events = read(name, written(name, 0)[1])
    assert len(events) == 0 and events.dtype.names == ("t", "x", "y", "p")


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("nmnist.bin", 23),
        ("dvs128.aedat", 31),
        ("dvs128.aedat", 32),
        ("davis.aedat", 32),
        ("events.dat", 32),
        ("evt2.raw", 34),
        ("evt3.raw", 24),
    ],
)
def test_times_keep_rising_through_wraps(read, name, bits):
    events, content = written(name, 3000, start=2**bits - 2 ** (bits - 4), gap=2**bits / 1000)
    assert events["t"][-1] > 3 * 2**bits
    assert np.array_equal(read(name, content), events)


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(".npz")])
def test_a_cut_in_the_last_event_or_packet_keeps_the_whole_ones(read, name):
    events, content = written(name, 5001)
    with pytest.warns(UserWarning, match=rf"{name}.* dropped \d+ bytes from offset \d+"):
        kept = read(name, content[: -2 if name.endswith((".csv", ".txt")) else -1])
    assert np.array_equal(kept, events[:-1])


@pytest.mark.parametrize(
    "name", [name for name in WRITERS if not name.endswith((".bin", ".csv", ".txt"))]
)
def test_a_cut_in_the_header_names_the_file_and_offset(read, name):
    with pytest.raises(ValueError, match=rf"{name}', byte offset \d+"):
        read(name, written(name, 10)[1][: 29 if name.endswith(".aedat") else 9])


@pytest.mark.parametrize("name", WRITERS)
def test_damage_names_the_file_and_offset(read, name):
    content = bytearray(written(name, 5000)[1])
    middle = len(content) // 2
    content[middle : middle + 400] = np.random.default_rng(1).bytes(400)
    with pytest.raises(ValueError, match=rf"{name}(:\w)?', byte offset \d+"):
        read(name, content)


def test_a_damaged_packet_is_named_by_its_offset(read):
    _, content = written("zstd.aedat4", 6000)
    bad = formats.aedat4_packet(0, b"not a frame")
    with pytest.raises(ValueError, match=f"offset {len(content)}: a packet is damaged"):
        read("a.aedat4", content + bad + bad)


def test_a_first_word_that_looks_like_a_comment_is_an_event(read):
    events = make_events([5, 6], [160, 3], [140, 4], [1, 0])
    content = formats.davis(events, (346, 260))
    assert content[-16:-14] == b"#\n"
    assert np.array_equal(read("a.aedat", content), events)


def test_frames_triggers_and_overflow_marks_are_not_events(read):
    one = make_events([7], [1], [2], [1])
    frame_imu_trigger = struct.pack(">6I", 1 << 31 | 5, 8, 1 << 31 | 3 << 10, 8, 1 << 10, 9)
    assert np.array_equal(read("a.aedat", formats.davis(one, (9, 9)) + frame_imu_trigger), one)
    assert np.array_equal(
        read("b.aedat", formats.dvs128(one, (9, 9)) + b"\0\0\x80\0\0\0\0\x08"), one
    )
    assert np.array_equal(read("c.raw", formats.evt2(one, (9, 9)) + b"\1\0\0\xa0"), one)
    overflow = read("d.bin", bytes([1, 2, 128, 0, 7, 0, 240, 0, 0, 0, 1, 2, 0, 0, 3]))
    assert overflow["t"].tolist() == [7, 8192 + 3]


def test_evt3_vectors_and_repeated_time_words(read):
    words = [0x8001, 0x6005, 0x0003, 0x3800 | 10, 0x4801, 0x8001, 0xA001, 0x5F81, 0x8002, 0x2004]
    events = read("a.raw", b"% evt 3.0\n" + struct.pack("<10H", *words))
    early = [(4101, x, 3, 1) for x in (10, 21, 22, 29)]
    assert events.tolist() == [*early, (8192, 4, 3, 0)]


def test_atis_exposure_measurements_are_passed_over(read):
    body = bytes([5 << 2 | 2, 1, 0, 2, 0, 0xFE, 1 << 2 | 1, 1, 0, 2, 0, 0xFC, 0, 3, 0, 3, 0])
    events = read("a.es", b"Event Stream\2\0\0\2\x09\0\x09\0" + body)
    assert events.tolist() == [(5, 1, 2, 1), (132, 3, 3, 0)]


def test_arrays_as_people_save_them(read):
    events = random_events(3000, (64, 48), start=1000)
    t, x, y, p = (events[name].astype(int) for name in "txyp")
    named = np.rec.fromarrays([p * 2 - 1, t.astype(">u8"), y, x * 1.0], names="pol,timestamp,Y,X")
    for array in (
        named,
        np.column_stack([x, y, t, p]),
        np.array([t / 1e6, x, y, p * 2 - 1]).T,  # Fortran order, in seconds
    ):
        assert np.array_equal(read("a.npy", saved(array)), events)
    assert np.array_equal(
        read("a.npy", saved(np.column_stack([y, x, t, p])), columns="y,x,t,p"), events
    )
    one_dimensional = read("a.npy", saved(events[["t", "x"]].astype([("t", int), ("x", int)])))
    assert np.array_equal(one_dimensional, make_events(t, x, 0, 1))


def npy_claiming(shape):
    header = str({"descr": formats.TONIC.descr, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(130)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", npy_claiming((10**15,)), "limit of 1 TiB"),
        ("a.npy", npy_claiming((10**9,)), "claims 1000000000 events, and it holds 10"),
        ("a.npy", b"\x93NUMPY\2\0\xff\xff\xff\x7f", "the limit is 64 KiB"),
        ("a.npy", saved(make_events([1], [1], [1], [2])), "polarity is 2"),
        ("a.npy", saved(make_events([1], [-1], [1], [1])), "outside the sensor"),
        ("a.npy", saved(np.array([{}])), "pickled"),
        ("a.npy", saved(np.zeros(9)), "holds a sampled signal"),
        ("a.dat", formats.dat(make_events([1], [1], [1], [2]), (9, 9)), "neither 0 nor 1"),
        ("a.dat", formats.dat(random_events(1, (9, 9)), (10**9, 10**9)), "claims a sensor"),
        ("a.es", b"Event Stream\2\0\0\1\xff\xff\xff\xff", "claims a sensor"),
        ("a.raw", b"% evt 2.1\n", "only EVT 2.0 and 3.0"),
        ("a.aedat", b"#!AER-DAT3.1\r\n", "only AEDAT 2.0 and 4.0"),
        ("a.aedat4", b"#!AER-DAT4.0\r\n\xff\xff\xff\x7f", "the limit is 4 MiB"),
        ("a.aedat4", formats.aedat4_header((9, 9), "none") + b"\0" * 7 + b"\x7f", "64 MiB"),
        ("a.h5", b"\x89HDF", "no format that can be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_files_are_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(name, content)


def test_compressed_data_may_not_expand_without_limit(read):
    bomb = formats.aedat4_packet(0, formats.compress(bytes(65 << 20), "zstd"))
    with pytest.raises(ValueError, match="expands past the limit of 64 MiB"):
        read("a.aedat4", formats.aedat4_header((9, 9), "zstd") + bomb)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("events.npy", npy_claiming((10**8,)))
        archive.getinfo("events.npy").file_size = 2 * 10**9
    with pytest.raises(ValueError, match="the limit is 500 times"):
        read("a.npz", file.getvalue())


@pytest.mark.parametrize("target", ["b.npy", "b.CSV", "b.txt"])
def test_convert_keeps_every_event(cli, tmp_path, target):
    events, content = written("lz4.aedat4", 9000, start=1_700_000_000_000_000)
    (tmp_path / "a.aedat4").write_bytes(content)
    assert cli("convert", tmp_path / "a.aedat4", tmp_path / target)["events"] == 9000
    assert np.array_equal(nj.read_events(tmp_path / target), events)
    if target == "b.npy":
        assert np.array_equal(np.load(tmp_path / target), events)


def test_convert_loses_no_file(cli, tmp_path):
    source, target = tmp_path / "a.csv", tmp_path / "b.npy"
    source.write_bytes(written("events.csv", 9000)[1] + b"1,2,x,1\n")
    target.write_text("earlier")
    assert "also an input" in cli.refusal("convert", source, source)
    assert "line 9002" in cli.refusal("convert", source, target)
    assert target.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2
