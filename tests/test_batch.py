import os
import sys
import time
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

from harken import HarkenError
from harken.batch import for_each
from harken.cluster import connect
from tests import tone_method

MODEL = tone_method.model("on", "off")


def job(model, number, progress):
    if number == 2:
        raise HarkenError("two")
    time.sleep(0.01 * (number == 0))
    return model.labels[number % 2]


def test_answers_keep_their_order_and_an_error_is_one_of_them():
    answers = [str(answer) for _, answer in for_each(job, MODEL, range(600))]
    assert answers == ["on", "off", "two", "off", *["on", "off"] * 298]


def test_leaving_early_stops_the_work():
    def endless(model, number, progress):
        while number:
            progress("", 0, 0)
            time.sleep(0.001)

    answers = for_each(endless, MODEL, range(1000))
    assert next(answers) == (0, None)
    answers.close()


def stand_in_for_ray(init):
    def remote(kind):
        def start(*arguments):
            return SimpleNamespace(run=SimpleNamespace(remote=kind(*arguments).run))

        return SimpleNamespace(options=lambda **_: SimpleNamespace(remote=start))

    def pool(actors):
        return SimpleNamespace(map=lambda call, items: (call(actors[-1], item) for item in items))

    return SimpleNamespace(
        __spec__=ModuleSpec("ray", None),
        init=init,
        is_initialized=lambda: False,
        cluster_resources=lambda: {"CPU": 2.0},
        put=lambda value: value,
        remote=remote,
        util=SimpleNamespace(ActorPool=pool),
    )


def test_ray_workers_get_the_model_as_data(monkeypatch):
    tone_method.install(monkeypatch.setitem)
    monkeypatch.setitem(sys.modules, "ray", stand_in_for_ray(lambda *_, **__: None))
    answers = for_each(job, MODEL, range(3), ray="cluster")
    assert [str(answer) for _, answer in answers] == ["on", "off", "two"]


def test_no_ray_and_no_cluster_are_plain_errors(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    for module, message in [(None, "pip install"), (stand_in_for_ray(refuse), "no Ray cluster")]:
        monkeypatch.setitem(sys.modules, "ray", module)
        with pytest.raises(HarkenError, match=message):
            list(for_each(job, MODEL, [1], ray="cluster"))


def test_a_local_cluster_keeps_to_this_machine(monkeypatch):
    seen, before = {}, Path.home()

    def init(*_, **__):
        seen.update(os.environ, config=(Path.home() / "ray_bootstrap_config.yaml").is_file())

    monkeypatch.delenv("RAY_USAGE_STATS_ENABLED", raising=False)
    monkeypatch.setitem(sys.modules, "ray", stand_in_for_ray(init))
    connect("local")
    assert seen["RAY_USAGE_STATS_ENABLED"] == seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert (seen["config"], Path.home()) == (True, before)
