"""Orpaint: inpainting with no reading, by an unconditional diffusion model whose U-Net scans in place of attending."""
