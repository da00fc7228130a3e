"""Attention, decoding, training and single products, with random weights of real models' shapes."""
