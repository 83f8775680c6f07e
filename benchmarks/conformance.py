"""Measures the compiler on public shaders, and prints its tables in docs/benchmarks.md.

Exits with 1 if a share falls below its target.
"""

import argparse
import random
import sys

from tqdm import tqdm

from harness import piglit
from harness import public_shaders as shaders
from harness.corpora import Unobtainable
from shaderfit.backends import opengl

from . import conformance_hosts as hosts

PASS_TARGETS = {piglit.BUILTINS: 0.995, piglit.OTHERS: 0.97}
RUN_TARGET, MATCH_TARGET = 0.98, 0.90


def _chosen(items: list, options: argparse.Namespace) -> list:
    items = [item for item in items if options.match in item.name]
    return random.Random(0).sample(items, options.sample) if 0 < options.sample < len(items) else items


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%})"


def measure_piglit(options: argparse.Namespace) -> bool:
    backends, everything = [*options.backends, "gl"], piglit.tests()
    rows, misses, met = [], [], True
    for group, target in PASS_TARGETS.items():
        tests = _chosen([test for test in everything if test.group == group], options)
        results = [piglit.run(test, backends) for test in tqdm(tests, group, disable=None)]
        for test, result in zip(tests, results, strict=True):
            if failed := [backend for backend in backends if result[backend]]:
                misses.append(f"- {test.name} ({', '.join(failed)}): {result[failed[0]]}")
        if tests:
            passed = [sum(result[backend] is None for result in results) for backend in backends]
            rows.append(f"| {group} | {len(tests):,} | {' | '.join(_share(n, len(tests)) for n in passed)} |")
            met &= min(passed[:-1]) >= target * len(tests)
    print(f"| Corpus | Tests | {' | '.join(backends)} |", "|---" * (2 + len(backends)) + "|", sep="\n")
    print(*rows, "", *misses, "", sep="\n", flush=True)
    return met


def measure_shaders(options: argparse.Namespace) -> bool:
    rows, misses, met = [], [], True
    for corpus, load in shaders.CORPORA.items():
        cases = _chosen(list(load()), options)
        outcomes = [shaders.run(case, options.backends) for case in tqdm(cases, corpus, disable=None)]
        for case, outcome in zip(cases, outcomes, strict=True):
            if outcome.error or outcome.agreement < 0.99:
                why = outcome.error or f"{outcome.agreement:.1%} of pixels match; {outcome.cause}"
                misses.append(f"- {corpus}, {case.name}: {why}")
        if total := len(cases):
            ran = sum(outcome.error is None for outcome in outcomes)
            matched = sum(outcome.agreement >= 0.99 for outcome in outcomes)
            rows.append(f"| {corpus} | {total} | {_share(ran, total)} | {_share(matched, total)} |")
            met &= ran >= RUN_TARGET * total and matched >= MATCH_TARGET * total
    print("| Corpus | Shaders | Run, with finite gradients | Match GL |", "|---|---|---|---|", sep="\n")
    print(*rows, "", *misses, sep="\n")
    return met


def measure_hosts(options: argparse.Namespace) -> bool:
    outcomes = [*hosts.in_chromium(options.backends, options.match), *hosts.noises(options.backends)]
    print("| Host | Shader | Pixels within 2/255 |", "|---|---|---|", sep="\n")
    print(*(f"| {host} | {name} | {share:.1%} |" for host, name, share in outcomes), "", sep="\n")
    return all(share >= 0.99 for _, _, share in outcomes)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=["piglit", "shaders", "hosts"])
    parser.add_argument("--match", default="", help="only the tests with this text in their names")
    parser.add_argument("--sample", type=int, default=0, help="a seeded sample of this many from each corpus")
    parser.add_argument("--backends", nargs="+", choices=["torch", "native"], default=["torch", "native"])


def main(options: argparse.Namespace) -> int:
    print(opengl.describe(), end="\n\n")
    parts = {"piglit": measure_piglit, "shaders": measure_shaders, "hosts": measure_hosts}
    try:
        met = [measure(options) for name, measure in parts.items() if options.only in (None, name)]
    except Unobtainable as error:
        sys.exit(f"cannot download a corpus: {error}")
    return 0 if all(met) else 1
