# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block, handled roughly."""

import itertools
import threading
import time
from contextlib import contextmanager

import numpy as np
import pmt
import pytest
from conftest import wait_until
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from rigs import BLOCKS, RIGS, demo

each_rig = pytest.mark.parametrize("name", RIGS)
WAVEFORM_BLOCKS = (nj.ir_modulator, nj.ir_channel, nj.ir_sync, nj.transmitter, nj.receiver)


@contextmanager
def setting(rig, changing):
    """Have another thread keep calling the setters, with other values or with those in force."""
    finished, faults = threading.Event(), []

    def keep_setting():
        try:
            for turn in itertools.count():
                for block, method, values in rig.setters:
                    getattr(block, method)(values[turn * changing % len(values)])
                if finished.wait(0.0005):
                    return
        except Exception as fault:
            faults.append(fault)

    thread = threading.Thread(target=keep_setting)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
    assert not faults
    for block, method, values in rig.setters:
        getattr(block, method)(values[0])


@contextmanager
def running(top):
    top.start()
    try:
        yield
    finally:
        top.stop()
        top.wait()


def interruptions(top):
    """Yield after each time that a running flowgraph is locked or stopped, and goes on.

    GNU Radio drops what is in its buffers at either, so items are lost.
    """
    for _ in range(3):
        top.lock()
        top.unlock()
        yield
        top.stop()
        top.wait()
        top.start()
        yield


def wait_for_output(rig):
    rig.forget()
    wait_until(lambda: any(rig.result()))


def test_no_block_and_no_setter_is_left_out():
    rigs = [make(endless=False) for make in RIGS.values()]
    kinds = {type(block) for rig in rigs for block in rig.blocks}
    assert {kind.__name__ for kind in kinds} >= BLOCKS
    varied = {(type(block).__name__, method) for rig in rigs for block, method, _ in rig.setters}
    assert varied == {
        (kind.__name__, method)
        for kind in kinds
        for method in vars(kind)
        if kind.__name__ in BLOCKS and method.startswith("set_")
    }


@each_rig
def test_buffer_sizes_and_setters_change_nothing(name):
    calm = RIGS[name](endless=False)
    calm.top.run()
    assert any(calm.result())

    generator = np.random.default_rng(2)
    for _ in range(3):
        shaken = RIGS[name](endless=False)
        for block in shaken.blocks:
            if hasattr(block, "set_max_noutput_items"):
                least = 1000 if isinstance(block, WAVEFORM_BLOCKS) else 1
                block.set_max_noutput_items(least + int(generator.integers(60)))
        with setting(shaken, changing=False):
            shaken.top.run(1000 + int(generator.integers(1000)))  # reaches into hierarchies
        assert shaken.result() == calm.result()


@each_rig
def test_output_goes_on_after_wild_settings_and_after_each_interruption(name):
    rig = RIGS[name](endless=True)
    with running(rig.top):
        with setting(rig, changing=True):
            for _ in interruptions(rig.top):
                time.sleep(0.005)
        for _ in interruptions(rig.top):
            wait_for_output(rig)


@pytest.mark.parametrize("name", ["decisions", "radios"])
def test_an_interruption_loses_examples_but_invents_and_mixes_none(name):
    rig, heard = RIGS[name](endless=True), blocks.message_debug()
    decider = next(b for b in rig.blocks if isinstance(b, nj.rate_decision | nj.receiver))
    rig.top.msg_connect(decider, "decisions", heard, "store")
    for block in rig.blocks:  # so that most interruptions fall within an example
        if hasattr(block, "set_max_noutput_items") and not isinstance(block, WAVEFORM_BLOCKS):
            block.set_max_noutput_items(7)
    with running(rig.top), setting(rig, changing=False):
        for _ in interruptions(rig.top):
            wait_for_output(rig)
    decided = [pmt.to_python(heard.get_message(i)) for i in range(heard.num_messages())]
    labels, indices = rig.blocks[0].labels(), [one["index"] for one in decided]
    assert indices == sorted(set(indices))
    right = [one["label"] == labels[one["index"] % len(labels)] for one in decided]
    assert np.mean(right) >= 0.8 and {one["steps"] for one in decided} == {demo().steps}


def tagged(spikes, *starts):
    """A source of [steps, width], with examples that start at (step, index, steps)."""
    tags = []
    for step, index, steps in starts:
        value = pmt.make_dict()
        for key, number in (("index", index), ("steps", steps)):
            value = pmt.dict_add(value, pmt.intern(key), pmt.from_uint64(number))
        tags.append(gr.python_to_tag((step, pmt.intern("example_start"), value, pmt.PMT_F)))
    return blocks.vector_source_b(np.ravel(spikes).tolist(), False, np.shape(spikes)[1], tags)


def test_a_new_run_neither_finishes_the_last_runs_example_nor_misses_its_own_first():
    decision, heard, top = nj.rate_decision(), blocks.message_debug(), gr.top_block()
    top.msg_connect(decision, "decisions", heard, "store")
    unfinished, sink = tagged(np.eye(10, dtype=int)[[1]], (0, 5, 2**40)), blocks.vector_sink_f(10)
    unfinished.set_repeat(True)
    top.connect(unfinished, decision, sink)
    with running(top):
        wait_until(sink.data)
    top.disconnect(unfinished, decision)
    top.connect(tagged(np.eye(10, dtype=int)[[7] * 4], (0, 6, 4)), decision)
    top.run()
    (decided,) = (pmt.to_python(heard.get_message(i)) for i in range(heard.num_messages()))
    assert (decided["index"], decided["label"], decided["counts"].sum()) == (6, "7", 4)


@pytest.mark.parametrize("make", [nj.snn_decoder, lambda: nj.spike_channel(demo().lanes, 0.5)])
def test_examples_past_32_bits_have_draws_of_their_own(make):
    block, top = make(), gr.top_block()
    width = block.output_signature().sizeof_stream_item(0)
    sink, spikes = blocks.vector_sink_b(width), np.zeros((600, demo().lanes), int)
    top.connect(tagged(spikes, (0, 5, 200), (200, 2**32 + 5, 200), (400, 5, 200)), block, sink)
    top.run()
    first, far, again = np.reshape(sink.data(), (3, -1))
    assert np.array_equal(first, again) and not np.array_equal(first, far)
