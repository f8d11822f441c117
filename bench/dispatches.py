"""Times each dispatch, copy and fill that some launches come to. It reads the runtime's private record of a capture."""

import statistics

import stopwatch

import kcc
from kcc_runtime.launch.plan import observers

RUNS = 3


def captured(device, launch):
    """The calls to the driver, in order, each with its name."""
    names = {}

    def name_routines(plan, run):
        run()
        for step in plan.program.steps:
            names.update((each.dispatch, step._step.name) for each in getattr(step, "_routines", {}).values())

    observers.append(name_routines)
    try:
        with kcc.capture(device) as graph:
            launch()
    finally:
        observers.pop()
    return graph, [names.get(action) or f"({getattr(action, '__name__', 'transfer')})" for action, _ in graph.calls]


def profile(device, launch, prepare=lambda: None):
    """Each call's name and milliseconds. `prepare` runs before each pass over them."""
    graph, names = captured(device, launch)

    def milliseconds(action, arguments):
        stopwatch.evict(device)
        return 1e3 * device.seconds(lambda: device.submit(action, *arguments))

    def one_pass():
        prepare()
        return [milliseconds(*call) for call in graph.calls]

    passes = [one_pass() for _ in range(RUNS)]
    return list(zip(names, map(statistics.median, zip(*passes, strict=True)), strict=True))
