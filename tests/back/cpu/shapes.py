"""What a kernel compiles to, for tests of the code's shape."""

from kcc import pipeline
from kcc.back import cpu
from kcc.back.cpu.isa import ISAS
from kcc.diagnostics import Source
from kcc.options import Options

AVX2, OPTIONS = ISAS[1], Options(("cpu",))


def _jobs(text):
    return pipeline.jobs(pipeline.translate(Source("a.k", "a.k", text), OPTIONS), OPTIONS)


def legalised(text):
    """The dense code of a source's only dispatch."""
    (job,) = _jobs(text)
    return job.legalise(AVX2.machine, "dense")


def dense_task(text):
    """Its LLVM IR, without the functions that it calls."""
    functions = cpu.listing(_jobs(text), OPTIONS).split("\ndefine ")
    (task,) = [function for function in functions if ".dense.task(" in function.split("\n")[0]]
    return task
