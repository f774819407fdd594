"""The paper's whole study, and the ablations that it leaves out."""
