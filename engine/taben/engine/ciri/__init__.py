"""CIRI: global restoration and local refinement by Bernoulli diffusion. Its text rectification is `reading`."""
