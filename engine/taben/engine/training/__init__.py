"""Training material, synthetic rubbings and damage, and the one training loop."""
