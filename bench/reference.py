"""Builds the package that results are checked against: unoptimised, with every float widened to f64."""

from pathlib import Path

import click

from kcc import pipeline
from kcc.driver.workers import usable_processes
from kcc.options import Options, names


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("-t", "targets", required=True, help="Targets, with commas.")
@click.option("-o", "output", required=True, type=click.Path(path_type=Path), help="Where to write.")
@click.option("--kernel", "kernels", multiple=True, help="Differentiate only these kernels.")
def main(source, targets, output, kernels):
    options = Options(
        names(targets), optimise=False, grad=True, widen=True, kernels=kernels, processes=usable_processes()
    )
    output.write_bytes(pipeline.build(source, options).package)


if __name__ == "__main__":
    main()
