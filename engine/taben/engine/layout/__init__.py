"""The page network, which finds characters and damage on a whole rubbing."""
