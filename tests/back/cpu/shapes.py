"""What a kernel compiles to, for tests of the code's shape."""

from kcc import pipeline
from kcc.back.cpu.isa import ISAS
from kcc.diagnostics import Source
from kcc.options import Options

AVX2 = ISAS[1]


def legalised(text):
    """The dense code of a source's only dispatch."""
    options = Options(("cpu",))
    (job,) = pipeline.jobs(pipeline.translate(Source("a.k", "a.k", text), options), options)
    return job.legalise(AVX2.machine, "dense")
