"""One module per command; `dmp_fit.py` is `simadapt dmp fit`.

A command's docstring is its help: a summary line, then its main keys and an example. It has

- `Config`, a dataclass that checks its values in `__post_init__`. Hydra knows it as `NAME_schema`,
  which `conf/NAME.yaml` lists first among its defaults.
- `run(config, out)` if `Config` has the field `out: str | None = None`, else `run(config)`. It may
  return a metric for sweepers. `out` is a staging folder whose files move to `config.out` when the
  command succeeds, beside the resolved config and the package versions.

Importing a command must be quick, so that mistakes are reported at once: import torch, MuJoCo and
Matplotlib inside `run`.
"""
