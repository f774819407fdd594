"""Function approximation that knows nothing of any skill. Importing it loads no torch.

| Module | Others may use |
|---|---|
| `boxes` | `Box` and `Field` |
| `network` | `Network`, and its optimiser `levenberg_marquardt` |
| `codecs` | `Codec`, between a skill's parameters and a latent space |
| `pretraining` | `fit_codec` and `fit_mapper`, which train `autoencoder` and `mapper` |
| `retraining` | `retrained`, for DNN2 on the outcomes of trials |
| `regression` | `regress`, which finds its own noise level, and `most_informative` |
| `change` | `regress_in_time`, which also notices when the world has changed |
"""
