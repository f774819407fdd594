"""The paper's comparison: one network on colour, on depth and on the synthetic image."""
