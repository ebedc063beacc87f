# SPDX-License-Identifier: GPL-3.0-or-later
"""A block's C++ header, binding, type stub, Companion definition and manual entry must agree."""

import ast
import re

import pytest
import yaml
from conftest import ROOT
from gnuradio import gr
from gnuradio import neurojscc as nj

HEADERS = {
    path.stem: found[1]
    for path in (ROOT / "include/gnuradio/neurojscc").glob("*.h")
    if (found := re.search(r"static sptr\s+make\((.*?)\);", path.read_text(), re.DOTALL))
}
DEFINITIONS = {
    path.name.removeprefix("neurojscc_").removesuffix(".block.yml"): yaml.safe_load(
        path.read_text()
    )
    for path in (ROOT / "grc").glob("*.yml")
}
VIEWS = [name for name in DEFINITIONS if name.endswith("_view")]
REQUIRED = "no default"
each_block = pytest.mark.parametrize("name", sorted(HEADERS))


def value_of(text):
    value = eval(text, {"neurojscc": nj, "item_type": nj.item_type, "true": True, "false": False})
    return list(value) if isinstance(value, tuple) else value


def declared(name):
    """Return make()'s parameters, in order, as (name, default)."""
    parameters = []
    for parameter in re.split(r",\s*(?![^{<]*[}>])", HEADERS[name]):
        left, _, default = parameter.partition("=")
        if '"' not in default:
            default = default.replace("::", ".").translate(str.maketrans("{}", "[]"))
        parameters.append((left.split()[-1], value_of(default) if default else REQUIRED))
    return parameters


def parameters_of(function):
    names = [argument.arg for argument in function.args.args[1:]]
    defaults = [value_of(ast.unparse(default)) for default in function.args.defaults]
    return list(zip(names, [REQUIRED] * (len(names) - len(defaults)) + defaults, strict=True))


def constructor_in(paths, name):
    nodes = [node for path in paths for node in ast.parse(path.read_text()).body]
    (block,) = (node for node in nodes if getattr(node, "name", "") == name)
    return parameters_of(next(m for m in block.body if getattr(m, "name", "") == "__init__"))


@each_block
def test_binding_and_stub_match_the_header(name):
    signature = getattr(nj, name).__init__.__doc__.splitlines()[0]
    signature = re.sub(r"<([\w.]+): \d+>", r"\1", signature)
    assert parameters_of(ast.parse(f"def {signature}: ...").body[0]) == declared(name)
    stub = constructor_in((ROOT / "python/neurojscc/_stubs").glob("*.pyi"), name)
    for (key, default), expected in zip(stub, declared(name), strict=True):
        assert (key, expected[1] if default is ... else default) == expected
    assert getattr(nj, name).__doc__


@pytest.mark.parametrize("name", sorted(HEADERS) + VIEWS)
def test_definition_matches_the_constructor(name):
    definition = DEFINITIONS[name]
    views = [ROOT / "python/neurojscc/views.py"]
    expected = dict(constructor_in(views, name) if name in VIEWS else declared(name))
    parameters = [entry for entry in definition["parameters"] if entry["id"] != "gui_hint"]
    assert [entry["id"] for entry in parameters] == list(expected)
    for entry in parameters:
        key, default = entry["id"], entry["default"]
        assert re.search(rf"\b{key}=\$\{{[^}}]*\b{key}\b", definition["templates"]["make"]), key
        if expected[key] == REQUIRED or "model_in" in default:
            continue
        is_text = entry["dtype"] in ("string", "file_open", "file_save")
        assert (default if is_text else value_of(default or "None")) == expected[key], key


@each_block
def test_each_setter_of_a_parameter_is_a_callback(name):
    keys = [key for key, _ in declared(name) if hasattr(getattr(nj, name), f"set_{key}")]
    callbacks = DEFINITIONS[name]["templates"].get("callbacks", [])
    assert sorted(callbacks) == sorted(f"set_{key}(${{{key}}})" for key in keys)


def test_all_definitions_are_in_one_tree_and_in_the_manual():
    assert set(DEFINITIONS) == {*HEADERS, *VIEWS, "model"}
    manual = (ROOT / "docs/blocks.md").read_text()
    for name, definition in DEFINITIONS.items():
        assert definition["category"].startswith("[NeuroJSCC]") and definition["documentation"]
        assert name == "model" or f"`{name}`" in manual


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    core = pytest.importorskip("gnuradio.grc.core.platform", reason="needs Companion")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(core.Constants, "CACHE_FILE", str(tmp_path_factory.mktemp("grc") / "cache"))
        platform = core.Platform(name="test", version=gr.version(), prefs=gr.prefs())
        platform.build_library()
    return platform


def drop(platform, name, model_file=None, **values):
    """Drag a block onto an empty canvas, beside a model variable that keeps its automatic ID."""
    canvas = platform.make_flow_graph()
    wanted = {"variable_neurojscc_model": {"path": model_file}} if model_file else {}
    for key, chosen in (wanted | {f"neurojscc_{name}": values}).items():
        block = canvas.new_block(key)
        for parameter, value in {"id": f"{key}_0", **chosen}.items():
            block.params[parameter].set_value(str(value))
    canvas.rewrite()
    canvas.validate()
    messages = (message for _, message in block.iter_error_messages())
    return block, [message for message in messages if "not connected" not in message]


@each_block
def test_block_works_with_its_defaults_and_its_ports_are_true(platform, name):
    # A classifier has nothing to go on until it is given templates.
    needed = {"templates": [[0, 0]] * 3, "labels": [0] * 3} if name == "spike_knn" else {}
    block, faults = drop(platform, name, **needed)
    assert not faults
    made = eval(block.templates.render("make"), {"neurojscc": nj})
    sizes = {"byte": 1, "short": 2, "int": 4, "float": 4, "complex": 8}
    for ports, signature in (
        (block.active_sinks, made.input_signature()),
        (block.active_sources, made.output_signature()),
    ):
        streams = [port for port in ports if port.domain == "stream"]
        assert signature.min_streams() <= len(streams) <= signature.max_streams()
        for number, port in enumerate(streams):
            assert sizes[port.dtype] * port.vlen == signature.sizeof_stream_item(number)


def test_choosing_a_model_is_enough(platform, tmp_path):
    path = tmp_path / "it's small.safetensors"
    nj.Model.create(lanes=48, radio={"sps": 4}).save(path)
    for name in ("snn_decoder", "spike_channel", "ir_modulator"):
        block, faults = drop(platform, name, model_file=path)
        assert not faults and block.sinks[0].vlen == 48
    detector, _ = drop(platform, "ir_detector", model_file=path)
    assert detector.params["sps"].get_evaluated() == 4


def test_the_flowgraphs_model_is_never_guessed():
    first, second = nj.Model.load("demo"), nj.Model.load("demo")
    assert nj.model_in({"other": first, "model": second}) is second
    with pytest.raises(ValueError, match="one of a, b"):
        nj.model_in({"a": first, "b": second})


@pytest.mark.parametrize(
    "name, values",
    [
        ("snn_encoder", {"model": "'no such file'"}),
        ("snn_encoder", {"transmitter": 1}),
        ("event_source", {"data": "/no/such/folder"}),
        ("ir_channel", {"profile": "fadding"}),
        ("ir_channel", {"sigma": -1}),
        ("ir_modulator", {"bursts": True}),
        ("ir_sync", {"frame": "'no such file'"}),
        ("rate_decision", {"early": 90}),
        ("spike_median", {"vlen": 8}),
    ],
)
def test_mistakes_show_before_the_flowgraph_runs(platform, name, values):
    assert drop(platform, name, **values)[1]
