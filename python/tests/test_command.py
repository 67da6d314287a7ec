"""Errors, warnings, interruptions, and configs that are run as they are."""

import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import harmonium
from harmonium import SAMVH, HarmoniumWarning, SparseCoding

X = np.random.default_rng(1).normal(size=(40, 4))
PLANTED = "data: {generate: {type: planted, views: 2, rows: 100}}\nmodel: {hidden: 3}\ntrain: {epochs: 2}\n"


def spoilt(value):
    x = X.copy()
    x[2, 1] = value
    return x


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (SAMVH(config={"train.epoch": 3}), X, "did you mean"),
        (SAMVH(-1), X, r"model\.hidden"),
        (SAMVH(config={"data.views.x.unit": "bernoulli"}), X, "bernoulli"),
        (SAMVH(), {"a": X, "b": spoilt(np.inf)}, r"^data.views.1.train: X\['b'\]: row 2, column 1 .* is infinite"),
        (SAMVH(), [X, X[:30]], r"X\[1\].*30"),
        (SAMVH(), {"../a b": X}, "not an identifier"),
        (SAMVH(), {"a": X, "b": X[:, 0].astype(str)}, r"X\['b'\]: "),
        (SAMVH(), {"a": pd.DataFrame({"sex": pd.Categorical(list("fmf")), "age": 30})}, r"X\['a'\]: .*(string|object)"),
        (SAMVH(), [pd.DataFrame(X), pd.DataFrame(X)[::-1], X], r"X\[2\] names none"),
        (SAMVH(), {}, "no views"),
        (SparseCoding(config={"model.loss": "poisson"}), spoilt(-1), "takes values from 0"),
        (SAMVH(config={"model": {"hidden": 3}}), X, "give n_components"),
        (SAMVH(config={"sweep": [{"key": "seed", "values": [1, 2]}]}), X, "one model"),
        (SAMVH(config="train: {epochs: 1}"), X, "must be a dict"),
        (SAMVH(config={"train.epochs": object()}), X, "a config holds"),
        (SAMVH(config={"data.views": [{"unit": "poisson"}]}), X, "needs the name"),
        (SAMVH(views={"a": [7]}), X, "X lacks"),
        (SAMVH(views={"a": ["age"]}), X, "X lacks"),
        (SAMVH(views={"a": slice(9, 12)}), X, "none of the 4 columns"),
        (SAMVH(views={"a": [0]}), {"a": X}, "leave views out"),
    ],
)
def test_bad_input_is_a_value_error(model, data, message, scratch):
    with pytest.raises(ValueError, match=message) as caught:
        model.fit(data)
    assert scratch.name not in str(caught.value)
    with pytest.raises(NotFittedError):
        model.transform(data)


@pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning")
def test_bad_new_rows_are_a_value_error():
    model = SparseCoding(2).fit({"a": X, "b": X})
    for rows, message in [
        ({"a": X, "c": X}, "no view"),
        ({"a": X, "b": X[:, :3]}, "these rows have 3"),
        ([X], "1 views"),
        (X, "one matrix"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.transform(rows)
    with pytest.raises(ValueError, match="4 columns"):
        model.inverse_transform(X)
    with pytest.raises(ValueError, match="only view"):
        SAMVH(2, config={"train.epochs": 1}).fit(X).predict_view(X, "x")


def test_a_failure_is_a_runtime_error():
    with pytest.raises(RuntimeError, match="diverged"):
        SAMVH(2, config={"train": {"epochs": 50, "optimizer.rate": 1e6}}).fit(X)


def test_a_verdict_is_a_warning_at_the_callers_line():
    model = SAMVH(2, config={"train.epochs": 0, "model.start_sd": 1e-9})
    for step in (model.fit, model.transform):
        with pytest.warns(HarmoniumWarning, match="features are constant") as caught:
            step(X)
        assert {warning.filename for warning in caught} == {__file__}
    assert "features are constant" in model.verdicts_[0]


def test_progress_is_shown_only_if_asked_for(capfd):
    SparseCoding(2).fit(X)
    assert capfd.readouterr() == ("", "")
    SparseCoding(2, verbose=True).fit(X)
    assert "read X: 40 rows" in capfd.readouterr().err


def test_a_wrong_binary_is_named(monkeypatch):
    monkeypatch.setenv("HARMONIUM_BINARY", "/no/such/program")
    with pytest.raises(FileNotFoundError, match="HARMONIUM_BINARY is '/no/such/program'"):
        SAMVH().fit(X)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it needs POSIX signals")
def test_an_interruption_stops_the_command_with_a_checkpoint(tmp_path):
    out, main = tmp_path / "run", threading.get_ident()

    def interrupt():
        deadline = time.monotonic() + 30
        while not (out / "checkpoint.npz").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        signal.pthread_kill(main, signal.SIGINT)

    # A process that a shell has put in the background starts with SIGINT ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        harmonium.run(PLANTED, {"train": {"epochs": 10**8, "checkpoint": "50ms"}, "output.report": False}, out=out)
    signal.signal(signal.SIGINT, earlier)
    assert '"interrupted"' in (out / "result.json").read_text()


@pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning")
def test_a_study_gives_its_tables(scratch):
    variants = [{"name": "-1"}, {"name": "=NA", "set": ["model.type=dwh"]}]
    result = harmonium.run(PLANTED, {"variants": variants, "evaluate": ["structure"], "output.report": False})
    assert list(result.tables["runs"]["variant"]) == ["-1", "=NA"]
    assert "structure.f1" in repr(result) and scratch.name not in repr(result)


def test_relative_paths_start_beside_a_file_or_in_the_current_folder(tmp_path, monkeypatch):
    config = "data: {views: [{name: x, train: x.npy}]}\nmodel: {type: raw}\noutput: {report: false}"
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "raw.yaml").write_text(config)
    assert harmonium.run(str(tmp_path / "raw.yaml")).features["train"].shape == X.shape
    with pytest.raises(ValueError, match=r"config:1: .*x\.npy"):
        harmonium.check(config)
    monkeypatch.chdir(tmp_path)
    assert harmonium.run(config, out="kept").metrics == harmonium.run(config, out="kept", resume=True).metrics
    assert (tmp_path / "kept" / "model.npz").exists()
