"""Recommendations from a model file, with no daemon. The arguments are `MODEL [--trust]`.

It reads one `model.recommend` request on stdin and writes the reply, as on the socket.
"""

import argparse
import os
import sys
from pathlib import Path

import anyio
from msgspec.structs import replace

from paretune.daemon.inputs import InputError, read_text
from paretune.daemon.per_instance.features import is_our_own, source_of
from paretune.daemon.per_instance.model import LearnedModel, decode_model
from paretune.daemon.per_instance.recommend import Recommender
from paretune.daemon.per_instance.service import RecommendService
from paretune.daemon.runner.machine import available_cores
from paretune.protocol import wire
from paretune.protocol.learning import Advice
from paretune.protocol.methods import Recommend
from paretune.protocol.wire import ErrorCode, RequestError


async def _recommend(file: str, trusted: bool, request: Recommend) -> Advice:
    model = _on_this_machine(decode_model(read_text(Path(file)), file))
    options = model.scenario.learn
    if options.probe and not trusted:
        raise InputError("it probes instances by running its target. Allow it with --trust", file)
    computes = source_of(model.scenario) != "table" and request.instances and not request.features
    if computes and not trusted and not is_our_own(model.scenario):
        code = options.feature_function or " ".join(options.feature_command)
        raise InputError(
            f"it computes features by running {code!r}. Allow it with --trust, or give --features",
            file,
        )
    try:
        service = RecommendService(Recommender(model, sys.executable), sys.executable, os.environ)
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"the model file is damaged: {error!r}", file) from None
    async with service.running():
        return await service.recommend(request, available_cores())


def _on_this_machine(model: LearnedModel) -> LearnedModel:
    """Where the scenario's folder is missing, the current one takes its place."""
    scenario, target, learn = model.scenario, model.scenario.target, model.scenario.learn
    if os.path.isdir(target.folder):
        return model
    old, here = os.path.join(target.folder, ""), os.getcwd()

    def moved(word: str) -> str:
        return os.path.join(here, word.removeprefix(old)) if word.startswith(old) else word

    target = replace(
        target,
        folder=here,
        command=tuple(map(moved, target.command)),
        function=target.function and moved(target.function),
    )
    learn = replace(
        learn,
        feature_command=tuple(map(moved, learn.feature_command)),
        feature_function=learn.feature_function and moved(learn.feature_function),
    )
    table = scenario.features and moved(scenario.features)
    return replace(model, scenario=replace(scenario, target=target, learn=learn, features=table))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--trust", action="store_true", help="run the model's feature code")
    options, request_id = parser.parse_args(), None
    try:
        call = wire.decode_call(sys.stdin.buffer.readline(wire.MAX_REQUEST_BYTES))
        request_id, request = call.id or None, call.request()
        if not isinstance(request, Recommend):
            raise RequestError(ErrorCode.METHOD_NOT_FOUND, f"only {Recommend.method} is served")
        advice = anyio.run(_recommend, options.model, options.trust, request)
        reply = wire.encode_result(request_id, advice)
    except InputError as error:
        reply = wire.encode_error(request_id, RequestError(ErrorCode.BAD_INPUT, str(error)))
    except RequestError as error:
        reply = wire.encode_error(request_id, error)
    sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    main()
