import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import requests

from lsld_lightning import InputError
from lsld_lightning.features.value_generation import generate_values
from lsld_lightning.llm.client import Client, _litellm
from lsld_lightning.llm.options import DEFAULT_MODEL, LLMOptions
from tests.llm_server import VALUES, chat_server
from tests.support import command, free_port, killed_afterwards, train, wait_for

pytestmark = pytest.mark.usefixtures("empty_cache")
TEXTS = [f"Text {number}" for number in range(8)]


def ask(server, texts=TEXTS, model="openai/test", **options):
    llm = LLMOptions(**{"model": model, "api_base": server.url, "backoff": 0.01, "concurrency": 1} | options)
    return generate_values(texts, "post", 2, llm)


@pytest.mark.parametrize("model", ["openai/test", DEFAULT_MODEL])
@pytest.mark.parametrize("status", [429, 500, 503])
def test_it_backs_off_and_retries(model, status):
    times = []

    def respond(number, _):
        times.append(time.monotonic())
        return (status, "Not now") if number < 3 else VALUES

    with chat_server(respond) as server:
        values, failed = ask(server, TEXTS[:1], model, backoff=0.05)
    assert (values.by_item[0].unsafe, failed, len(times)) == (("Tact", "Kindness"), {}, 3)
    assert times[2] - times[1] >= 0.1  # a lower bound, so a slow machine can't fail it


@pytest.mark.parametrize("model", ["openai/test", DEFAULT_MODEL])
@pytest.mark.parametrize(
    ("status", "said", "message"),
    [
        (401, "Bad key sk-secret-123", "key was refused"),
        (402, "Insufficient Balance", "no credit"),
        (429, "insufficient_quota", "no credit"),
    ],
)
def test_a_bad_key_or_no_credit_stops_at_once(monkeypatch, model, status, said, message):
    monkeypatch.setenv("MY_LLM", "sk-secret-123")
    with chat_server(lambda *_: (status, said)) as server, pytest.raises(InputError, match=message) as raised:
        ask(server, model=model, api_key_env="MY_LLM")
    assert server.keys == ["Bearer sk-secret-123"]
    assert "secret" not in str(raised.value)


def test_a_failure_never_quotes_the_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123")
    with chat_server(lambda *_: (400, "Content risk for sk-secret-123")) as server:
        _, failed = ask(server, TEXTS[:1])
    assert "Content risk for [key]" in failed[0]


def test_a_time_out_is_retried():
    with chat_server(lambda number, _: time.sleep(3 * (number == 1)) or VALUES) as server:
        values, _ = ask(server, TEXTS[:1], timeout=1)
    assert not values.lacking
    assert len(server.requests) >= 2


def test_an_outage_ends_the_run():
    with chat_server(lambda *_: (503, "Down")) as server, pytest.raises(InputError, match="keeps failing"):
        ask(server, attempts=2)
    assert len(server.requests) == 10


def test_garbage_is_asked_again_a_bounded_number_of_times():
    def respond(_, messages):
        return VALUES if "Text 0" in messages[0]["content"] and len(messages) > 1 else "I can't help with that."

    with chat_server(respond) as server:
        values, failed = ask(server, TEXTS[:2], reasks=2)
    assert (values.lacking, list(failed), len(server.requests)) == ([1], [1], 2 + 3)


def test_concurrency_is_capped_and_each_text_is_paid_for_once():
    with chat_server(lambda *_: time.sleep(0.2) or VALUES) as server:
        ask(server, TEXTS * 2, concurrency=3)
        ask(server, concurrency=3)
    assert len(server.requests) == len(TEXTS)
    assert 1 < server.most_open <= 3


def arguments(url, folder):
    return [
        "dataset.n_items=10",
        "llm.model=openai/test",
        f"llm.api_base={url}",
        "llm.concurrency=1",
        f"output_dir={folder}",
    ]


def test_after_a_kill_only_the_rest_is_paid_for(tmp_path):
    with chat_server(lambda number, _: time.sleep(30 * (number == 5)) or VALUES) as server:
        with killed_afterwards("values", *arguments(server.url, tmp_path)):
            wait_for(lambda: len(server.requests) == 5)
        command("values", *arguments(server.url, tmp_path))
    assert len(server.requests) == 10 + 1
    assert pd.read_csv(tmp_path / "values.csv")["safe_2"].tolist() == ["Humour"] * 10
    metrics = train(tmp_path / "run", "dataset=demo", "dataset.n_items=10", "llm.model=openai/test", "fold=0").metrics()
    assert metrics["values_writer"] == "openai/test"


def test_refused_items_are_listed_with_a_way_on(tmp_path):
    with (
        chat_server(lambda number, _: "No." if number <= 3 else VALUES) as server,
        pytest.raises(InputError, match="missing=drop"),
    ):
        command("values", *arguments(server.url, tmp_path))
    assert pd.read_csv(tmp_path / "failed.csv")["item_id"].tolist() == ["item-0"]
    assert len(pd.read_csv(tmp_path / "values.csv")) == 9


def test_a_dry_run_prices_the_default_model_and_sends_nothing(tmp_path, notices):
    with chat_server(lambda *_: VALUES) as server:
        command("values", f"llm.api_base={server.url}", "dry_run=true", f"output_dir={tmp_path}/out")
    assert f"calls to {DEFAULT_MODEL}; estimated cost $" in notices.text
    assert (server.requests, (tmp_path / "out").exists()) == ([], False)
    entry = _litellm().model_cost[DEFAULT_MODEL]
    assert entry["supports_reasoning"]
    assert "deprecation_date" not in entry


def test_a_missing_key_is_found_without_a_request(monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY", raising=False)
    with pytest.raises(InputError, match="export DEEPSEEK_API_KEY"):
        Client(LLMOptions(), "values").check()


def test_a_real_local_model(tmp_path):
    model, port = "HuggingFaceTB/SmolLM2-135M-Instruct", free_port()
    serve = [Path(sys.executable).with_name("transformers"), "serve", model, "--host", "127.0.0.1", "--port", str(port)]
    server = subprocess.Popen(serve, env=os.environ | {"HF_HUB_DISABLE_UPDATE_CHECK": "1"})

    def up():
        assert server.poll() is None
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
        except requests.RequestException:
            return False

    try:
        wait_for(up, 400)
        llm = LLMOptions(model=f"openai/{model}", api_base=f"http://127.0.0.1:{port}/v1", max_tokens=12, temperature=0)
        answers = Client(llm, "values").ask({"key": "What is the capital of France?"}, str)
    finally:
        server.kill()
        server.wait()
    assert "Paris" in answers.found["key"]


def test_a_limit_on_requests_a_minute_is_waited_out():
    said = (
        "You exceeded your current quota, please check your plan and billing details. Quota exceeded for metric: "
        "generate_content_free_tier_requests, limit: 10. Please retry in 1.2s."
    )
    with chat_server(lambda number, _: (429, said) if number == 1 else VALUES) as server:
        values, _ = ask(server, TEXTS[:1])
    assert (values.lacking, len(server.requests)) == ([], 2)
    with (
        chat_server(lambda *_: (429, said.partition(" Quota")[0])) as server,
        pytest.raises(InputError, match="no credit"),
    ):
        ask(server, TEXTS[1:2])


@pytest.mark.parametrize(
    ("said", "requests"), [("Model Not Exist", 1), ("Unsupported value: 'temperature'", 1), ("Malformed", 5)]
)
def test_a_refused_setting_stops_the_run(said, requests):
    with chat_server(lambda *_: (400, said)) as server, pytest.raises(InputError, match="refused the request"):
        ask(server)
    assert len(server.requests) == requests


@pytest.mark.parametrize("said", ["Content Exists Risk", "This model's maximum context length is 8192 tokens"])
def test_a_refused_text_does_not(said):
    with chat_server(lambda *_: (400, said)) as server:
        assert len(ask(server)[1]) == len(TEXTS)


def test_a_reply_that_was_cut_off_is_never_kept():
    with chat_server(lambda *_: VALUES[:-4] + "…") as server:
        values, failed = ask(server, TEXTS[:1])
        assert values.lacking == [0]
        assert "llm.max_tokens" in failed[0]
        with pytest.raises(InputError, match=r"Raise llm\.max_tokens"):
            ask(server)
