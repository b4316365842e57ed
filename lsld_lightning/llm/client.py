"""Many prompts to one model through litellm: concurrent, retried, checked, and stored as each answer arrives."""

import asyncio
import json
import logging
import os
import random
import re
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from lsld_lightning.errors import InputError
from lsld_lightning.files.cache import Cache
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.llm.replies import UnreadableReply
from lsld_lightning.progress import Progress

_LONGEST_WAIT = 120
_REASONING_TOKENS = 1000  # a guess for the cost estimate; it varies widely
_OUTAGE = 5  # prompts in a row that ran out of attempts
_NO_CREDIT = re.compile(r"insufficient[ _](balance|quota|credit)|credit balance|exceeded your current quota", re.I)
# Gemini words a limit on requests a minute as OpenAI words an empty account, and adds one of these.
_RATE_LIMIT = re.compile(r"RESOURCE_EXHAUSTED|per.?minute|retry.?(in|delay)|rate-limits|gemini|vertex", re.I)
_RETRY_DELAY = re.compile(r"retry.?(?:in|delay)\W*(\d+)", re.I)
_PROMPT_AT_FAULT = re.compile(
    r"content.?(\w+ )?(risk|policy|filter|management)|safety|context.?(length|window)|too long", re.I
)
_SETTING_AT_FAULT = re.compile(r"\bmodel\b|temperature|max_\w*tokens|param|api.?key", re.I)
_KEPT = "The answers so far are stored, and a second run asks only for the rest."


@dataclass
class Answers:
    """By cache key: what was read from each reply, and why each of the other prompts has no answer."""

    found: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


class Client:
    """``store`` names the cache file. A key must stand for the model and the prompt."""

    def __init__(self, options: LLMOptions, store: str) -> None:
        self.options, self.cache = options, Cache(store)
        self._exhausted_in_a_row = 0
        self._answered, self._futile = False, 0

    def estimate(self, prompts: Mapping[str, str], reply_tokens: int) -> str:
        """The number of calls that ``ask`` would make, and their cost by litellm's price table."""
        stored = self.cache.get(list(prompts))
        todo = [prompt for key, prompt in prompts.items() if key not in stored]
        line = f"{len(todo):,} calls to {self.options.model}"
        if not todo:
            return line
        table, model = _litellm().model_cost, self.options.model
        prices = table.get(model) or table.get(model.partition("/")[2]) or {}
        if not prices.get("input_cost_per_token"):
            return f"{line}; estimated cost unknown, as litellm has no price for this model"
        replies = min(
            reply_tokens + _REASONING_TOKENS * bool(prices.get("supports_reasoning")), self.options.max_tokens or 1e9
        )
        cost = sum(map(len, todo)) / 4 * prices["input_cost_per_token"]
        cost += len(todo) * replies * prices.get("output_cost_per_token", 0)
        return f"{line}; estimated cost ${cost:,.2f}, at about {replies:,.0f} tokens a reply"

    def ask(self, prompts: Mapping[str, str], read: Callable[[str], Any]) -> Answers:
        """Answer each prompt from the cache or the model. ``read`` turns a reply into something that JSON can hold,
        or raises ``UnreadableReply``. A bad key, no credit or an outage raises ``InputError`` at once.
        """
        answers = Answers({key: json.loads(entry) for key, entry in self.cache.get(list(prompts)).items()})
        if todo := [(key, prompt) for key, prompt in prompts.items() if key not in answers.found]:
            self._answered |= bool(answers.found)
            self.check()
            self.cache.put({})  # so that an unwritable cache is found before anything is paid for
            with Progress("Asking", len(todo), "prompt") as bar:
                _run(self._ask_all(iter(todo), read, answers, bar))
        return answers

    def check(self) -> None:
        """Refuse an unknown provider or a missing key, without a request."""
        litellm, options = _litellm(), self.options
        try:
            litellm.get_llm_provider(options.model, api_base=options.api_base)
        except litellm.BadRequestError:
            raise InputError(
                f"llm.model={options.model} names no provider. Write PROVIDER/MODEL; for a local server, openai/MODEL "
                "with llm.api_base=."
            ) from None
        if options.api_key_env and not os.environ.get(options.api_key_env):
            raise InputError("The environment variable that llm.api_key_env names is not set. Export your key in it.")
        needs_key = not (options.api_base or options.api_key_env)
        absent = litellm.validate_environment(options.model)["missing_keys"] if needs_key else []
        if keys := [name for name in absent if name.endswith("_API_KEY")]:
            raise InputError(f"{options.model} needs a key: export {' or '.join(keys)}, or choose another llm.model=.")

    async def _ask_all(
        self, todo: Iterator[tuple[str, str]], read: Callable[[str], Any], answers: Answers, bar: Progress
    ) -> None:
        async def work() -> None:
            for key, prompt in todo:
                try:
                    answers.found[key] = await self._answer(prompt, read)
                    self.cache.put({key: json.dumps(answers.found[key]).encode()})
                    self._answered = True
                except UnreadableReply as fault:
                    answers.failures[key] = str(fault)
                bar.update()

        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(self.options.concurrency):
                    workers.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            await _litellm().close_litellm_async_clients()

    async def _answer(self, prompt: str, read: Callable[[str], Any]) -> Any:
        messages = [{"role": "user", "content": prompt}]
        for _ in range(1 + self.options.reasks):
            reply, whole = await self._reply(messages)
            try:
                if not whole:  # it might still be read, with half a word as its last value
                    raise UnreadableReply("it was cut off at the token limit (llm.max_tokens)")
                return read(reply)
            except UnreadableReply as fault:
                reason = f"{fault} (the reply began {self._redacted(reply)[:80]!r})"
                again = f"That reply can't be used: {fault}. Answer again, exactly in the form asked for."
                messages[1:] = [{"role": "assistant", "content": reply or "..."}, {"role": "user", "content": again}]
        if not whole and self._is_futile():
            raise InputError(f"{self.options.model}: every reply is cut off at the token limit. Raise llm.max_tokens.")
        raise UnreadableReply(reason)

    def _is_futile(self) -> bool:
        """Count a failure that a setting may have caused. Once any prompt has an answer, the settings are sound."""
        self._futile += 1
        return not self._answered and self._futile >= _OUTAGE

    async def _reply(self, messages: list[dict[str, str]]) -> tuple[str, bool]:
        """The reply, and whether the model finished it."""
        options = self.options
        settings = options.model_dump(
            include={"model", "api_base", "timeout", "max_tokens", "temperature"}, exclude_none=True
        )
        retrying = AsyncRetrying(
            retry=retry_if_exception(_transient),
            stop=stop_after_attempt(options.attempts),
            wait=self._wait,
            reraise=True,
        )
        try:
            response: Any = await retrying(
                _litellm().acompletion, messages=messages, api_key=self._key(), max_retries=0, **settings
            )
        except Exception as error:
            if not hasattr(error, "status_code"):
                raise
            raise self._fault(error) from None  # the original may quote the key
        self._exhausted_in_a_row = 0
        if not response.choices:
            return "", True
        return response.choices[0].message.content or "", response.choices[0].finish_reason != "length"

    def _wait(self, state: RetryCallState) -> float:
        assert state.outcome is not None
        headers = getattr(state.outcome.exception(), "litellm_response_headers", None) or {}
        in_body = _RETRY_DELAY.search(str(state.outcome.exception()))
        asked = str(headers.get("retry-after", in_body[1] if in_body else ""))
        backoff = self.options.backoff * 2 ** (state.attempt_number - 1) * random.uniform(1, 1.5)
        return min(max(backoff, int(asked) if asked.isdigit() else 0), _LONGEST_WAIT)

    def _fault(self, error: Any) -> Exception:
        """An ``InputError`` if no other prompt can succeed either; otherwise this prompt's own failure."""
        said, status, model = self._redacted(str(error))[:200], error.status_code, self.options.model
        if _out_of_credit(error):
            return InputError(f"{model}: the account has no credit (HTTP {status}). Top it up. {_KEPT}")
        if status in (401, 403):
            return InputError(
                f"{model}: the key was refused (HTTP {status}). Check the API key that you export. {_KEPT}"
            )
        if status == 404:
            return InputError(f"{model} was not found ({said}). Check llm.model and llm.api_base. {_KEPT}")
        refused = status in (400, 422) and not _PROMPT_AT_FAULT.search(str(error))
        if refused and (_SETTING_AT_FAULT.search(str(error)) or self._is_futile()):
            return InputError(
                f"{model} refused the request ({said}). Check llm.model, llm.temperature, llm.max_tokens and the key."
            )
        self._exhausted_in_a_row += _transient(error)
        if self._exhausted_in_a_row >= _OUTAGE:
            return InputError(f"{model} keeps failing ({said}). Check llm.api_base, or lower llm.concurrency. {_KEPT}")
        return UnreadableReply(f"the request failed: {said}")

    def _key(self) -> str | None:
        """None lets litellm read the provider's own variable. A local server needs some key, though not a real one."""
        if self.options.api_key_env:
            return os.environ[self.options.api_key_env].strip()
        keyless = self.options.api_base and _litellm().validate_environment(self.options.model)["missing_keys"]
        return "unused" if keyless else None

    def _redacted(self, text: str) -> str:
        for name, secret in os.environ.items():
            if (name == self.options.api_key_env or re.search("KEY|TOKEN|SECRET", name)) and len(secret.strip()) >= 6:
                text = text.replace(secret.strip(), "[key]")
        return " ".join(text.split())


def _transient(error: BaseException) -> bool:
    status = getattr(error, "status_code", None) or 0
    return (status in (408, 429) or status >= 500) and not _out_of_credit(error)


def _out_of_credit(error: BaseException) -> bool:
    said = str(error)
    return getattr(error, "status_code", None) == 402 or bool(_NO_CREDIT.search(said) and not _RATE_LIMIT.search(said))


def _run(work: Coroutine[Any, Any, None]) -> None:
    """Run to the end, also where an event loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


@cache
def _litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or the import goes to the network
    import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm
