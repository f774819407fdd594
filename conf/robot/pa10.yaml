# The Mitsubishi PA10-7C, throwing with S2, E1 and W1.
model: pa10
