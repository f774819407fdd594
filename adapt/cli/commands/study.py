"""Reproduce every table and figure of the throwing paper, with ablations and rivals.

  seeds=10 seed=0     ten seeds, counting up from 0
  budget=N            caps every run, for a quick look
  drake=true          also run every method in Drake, which is slow
  robot= tool= targets.x= domain.servo_hz= ...   as for `throw`
  out=DIR

Finished runs are cached, so the same command resumes an interrupted study.

Example: simadapt study seeds=3 out=study
"""

from dataclasses import dataclass
from pathlib import Path

from adapt.cli.own_code import plug_codec
from adapt.experiments.comparison import finding, score
from adapt.methods.catalogue import METHODS
from adapt.report import Section, format_table, write_report
from adapt.throwing.study.variants import StudyConfig, run_study


@dataclass
class Config(StudyConfig):
    out: str | None = None


def run(config: Config, out: Path) -> float:
    from adapt.experiments.outputs import write_tables
    from adapt.throwing.reports.results import write_policies
    from adapt.throwing.study.findings import study_sections

    plug_codec(config)
    results = run_study(config)
    main = {method: results[method] for method in METHODS}
    write_tables(results, out)
    write_policies({method: runs[:1] for method, runs in main.items()}, out, config.domain)
    sections = [
        *study_sections(results, out),
        Section("Config", code=(out / "config.yaml").read_text()),
    ]
    write_report(out / "report.html", "The throwing study", finding(main), sections)
    for section in sections:
        if section.table:
            print(section.title, format_table(section.table), sep="\n", end="\n\n")
    print(finding(main))
    return score(main)
