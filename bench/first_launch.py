"""Times the first launch of each kernel of ml.k and of its adjoint on cuda, when the driver must compile their PTX."""

import os
import time

import click
import ml
import suite
import torch

import kcc


def first_launches(module):
    for name, make in ml.OPS.items():
        with torch.device("cuda"):
            op = make(False)
        ours = ml.InKcc(module[name], op, torch.ones_like(op.reference(**op.inputs)))
        for label, launch in ((name, ours.forward), (f"{name}'s adjoint", ours.adjoint)):
            start = time.perf_counter()
            launch()
            yield time.perf_counter() - start, label
            module.device.synchronize()


@click.command(help=__doc__)
@click.option("--package", type=suite.FILE, help="Time this package, and build none.")
def main(package):
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    seconds, label = max(first_launches(kcc.load_module(package or suite.build(ml.SOURCE, ["cuda"]), "cuda")))
    print(f"| The slowest first launch in `ml.k` on `cuda` | {seconds:.1f} s, for {label} | 3 s |")


if __name__ == "__main__":
    main()
