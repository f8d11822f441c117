"""Times each dispatch, copy and fill that some launches come to. It reads the runtime's private record of a capture."""

import statistics
from unittest.mock import patch

import stopwatch

import kcc
from kcc_runtime.dispatch import Dispatcher

RUNS = 3


def captured(device, launch):
    """The calls to the driver, in order, each with its name."""
    names, run = {}, Dispatcher.run

    def run_and_name(dispatcher, scope, views):
        start = len(graph._calls)
        run(dispatcher, scope, views)
        names.update(dict.fromkeys(range(start, len(graph._calls)), dispatcher._step["name"]))

    with patch.object(Dispatcher, "run", run_and_name), kcc.capture(device) as graph:
        launch()
    return graph, [
        names.get(place) or f"({getattr(action, '__name__', 'transfer')})"
        for place, (action, _) in enumerate(graph._calls)
    ]


def profile(device, launch, prepare=lambda: None):
    """Each call's name and milliseconds. `prepare` runs before each pass over them."""
    graph, names = captured(device, launch)

    def milliseconds(action, arguments):
        stopwatch.evict(device)
        return 1e3 * device.seconds(lambda: device.submit(action, *arguments))

    def one_pass():
        prepare()
        return [milliseconds(*call) for call in graph._calls]

    passes = [one_pass() for _ in range(RUNS)]
    return list(zip(names, map(statistics.median, zip(*passes, strict=True)), strict=True))
